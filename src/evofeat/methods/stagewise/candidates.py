"""A formula as a possible term: clipped and standardised."""

import math
from dataclasses import dataclass

import numpy as np

from evofeat.engine import Program
from evofeat.formula import Formula
from evofeat.methods.model import FloatArray, Term

REACH = 3.0
"""The standard deviations from its mean at which a term is clipped."""

_MOST_CLIPPED = 0.01
# A smaller spread is mostly rounding error, or needs a weight too large to hold.
_SMALLEST_RELATIVE_SPREAD = 1e-11
_SMALLEST_SPREAD = 1e-302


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
    program: Program, formula: Formula, values: FloatArray, reach: float = REACH
) -> Candidate | None:
    """None if the values are constant."""
    mean, spread = mean_and_spread(values)
    if not spread > max(_SMALLEST_RELATIVE_SPREAD * abs(mean), _SMALLEST_SPREAD):
        return None
    term = Term.spanning(formula, values)
    if max(term.high - mean, mean - term.low) > reach * spread:
        term = _without_tails(term, values, mean - reach * spread, mean + reach * spread)
        values = values.clip(term.low, term.high)
        mean, spread = mean_and_spread(values)
    return Candidate(program, term, mean, spread, (values - mean) / spread)


def _without_tails(term: Term, values: FloatArray, floor: float, ceiling: float) -> Term:
    """Never more than a few rows, as a column that is mostly zeros has only its tail to offer."""
    n_clipped = math.ceil(_MOST_CLIPPED * len(values))
    ends = [n_clipped, -1 - n_clipped]
    lowest, highest = np.partition(values, ends)[ends]
    floor, ceiling = min(floor, lowest), max(ceiling, highest)
    if lowest >= highest:
        return term
    low = max(term.low, rounded(floor, ceiling - floor, 3)) if term.low < floor else term.low
    high = (
        min(term.high, rounded(ceiling, ceiling - floor, 3)) if term.high > ceiling else term.high
    )
    return Term(term.formula, low, high)
