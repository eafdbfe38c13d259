"""A formula as a possible term: clipped, standardised, and with a price."""

import math
from dataclasses import dataclass

import numpy as np

from evofeat.engine import Program
from evofeat.formula import Formula
from evofeat.methods.model import FloatArray, Term
from evofeat.methods.stagewise.tuning import T

# A smaller spread is mostly rounding error, or needs a weight too large to hold.
_SMALLEST_RELATIVE_SPREAD = 1e-11
_SMALLEST_SPREAD = 1e-303


@dataclass(frozen=True, eq=False)
class Candidate:
    program: Program
    term: Term
    mean: float
    spread: float
    z: FloatArray
    """``(clipped output - mean) / spread`` on each row."""

    @property
    def formula(self) -> Formula:
        return self.term.formula

    def standardised(self, values: FloatArray) -> FloatArray:
        return (values.clip(self.term.low, self.term.high) - self.mean) / self.spread


def mean_and_spread(values: FloatArray) -> tuple[float, float]:
    peak = float(np.abs(values).max()) or 1.0
    scaled = values / peak
    mean = float(scaled.sum()) / len(values)
    scaled -= mean
    return mean * peak, math.sqrt(scaled @ scaled / len(values)) * peak


def rounded(value: float, spread: float, digits: int) -> float:
    """To as many decimals as show ``digits`` digits of the spread."""
    return round(float(value), digits - 1 - math.floor(math.log10(spread))) + 0.0


def candidate(
    program: Program, formula: Formula, values: FloatArray, reach: float | None = None
) -> Candidate | None:
    """Clip to ``reach`` standard deviations, within the range seen. None if it is constant."""
    reach = reach or T.reach
    mean, spread = mean_and_spread(values)
    if not spread > max(_SMALLEST_RELATIVE_SPREAD * abs(mean), _SMALLEST_SPREAD):
        return None
    _, low, high = Term.spanning(formula, values)
    tails = (values > mean + reach * spread) | (values < mean - reach * spread)
    # Clipping a rare indicator would only rescale it.
    if tails.any() and np.ptp(values[~tails]) > 0:
        low = (
            max(low, rounded(mean - reach * spread, spread, 2))
            if low < mean - reach * spread
            else low
        )
        high = (
            min(high, rounded(mean + reach * spread, spread, 2))
            if high > mean + reach * spread
            else high
        )
        values = values.clip(low, high)
        mean, spread = mean_and_spread(values)
    return Candidate(program, Term(formula, low, high), mean, spread, (values - mean) / spread)
