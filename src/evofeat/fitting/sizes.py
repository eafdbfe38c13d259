"""The size of a model's misses, as a product of factors: of the prediction, and of some columns.

It is a forward stagewise gamma regression on binned values, which takes milliseconds.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evofeat.arrays import FloatArray, IntArray
from evofeat.fitting.losses import Outcome
from evofeat.fitting.screening import shortlist
from evofeat.formula import Formula, column, curve, is_missing, lookup
from evofeat.formula.postfix import Level
from evofeat.model.spread import Spread
from evofeat.table import Table

_MOST_COLUMNS, _MOST_STEPS, _MOST_BINS = 30, 12, 12
_LEAST_LEVEL_ROWS = 10
# In log-likelihood, beyond what chance gives for each bin.
_PRICE = 2.0


class _Binned(NamedTuple):
    codes: IntArray
    places: np.ndarray | list[Level]
    """Each bin's median, or its level. The rows of rare levels are in a further bin."""
    subject: Formula | None = None
    values: FloatArray | None = None

    def at_rows(self, logs: FloatArray) -> FloatArray:
        if self.values is None:
            return np.r_[logs, 0][self.codes]
        return np.interp(self.values, np.asarray(self.places), logs)

    def written(self, logs: FloatArray) -> Formula:
        assert self.subject is not None
        if self.values is not None:
            return curve(self.subject, np.asarray(self.places).tolist(), logs.tolist())
        levels = dict(zip(self.places, logs.tolist(), strict=True))
        return lookup(self.subject.columns[0], levels, 0.0)


def fitted_sizes(spread: Spread, table: Table, centres: FloatArray, misses: Outcome) -> Spread:
    """``misses`` has their absolute values."""
    if not (largest := np.quantile(misses.y, 0.995)):
        return spread
    # With a floor, so that rows without noise cannot take a size down without end.
    sizes, weights = (misses.y / largest).clip(1e-3, 1), misses.weights
    weights = weights * weights.sum() / (weights @ weights)
    binned = [_of_numbers(centres), *_of_columns(table, misses)]
    prices = np.r_[0, np.full(len(binned) - 1, _PRICE + np.log(len(binned)))]
    logs = [np.zeros(len(each.places)) for each in binned]
    for _ in range(_MOST_STEPS):
        ratios = sizes / np.average(sizes, weights=weights)
        if not (dispersion := np.average((ratios - 1) ** 2, weights=weights)) > 1e-9:
            break
        gains, steps = zip(*(_step(b, ratios, weights / dispersion) for b in binned), strict=True)
        if (profits := np.array(gains) - prices).max() <= 0.5:
            break
        best = int(profits.argmax())
        logs[best], prices[best] = logs[best] + steps[best], 0
        sizes = sizes / np.exp(binned[best].at_rows(steps[best]))
    own, *others = (each.round(3) for each in logs)
    factors = tuple(
        b.written(each) for b, each in zip(binned[1:], others, strict=True) if each.any()
    )
    knots = tuple(map(float, np.asarray(binned[0].places)))
    return spread._replace(knots=knots, log_sizes=tuple(own.tolist()), factors=factors)


def _step(binned: _Binned, ratios: FloatArray, weights: FloatArray) -> tuple[float, FloatArray]:
    """The log-likelihood beyond chance, and each bin's logarithm, shrunk by James and Stein."""
    n_bins = len(binned.places)
    totals, sums = (
        np.bincount(binned.codes, w, n_bins)[:n_bins] for w in (weights, weights * ratios)
    )
    means = sums / totals
    gain, chance = float(totals @ (means - 1 - np.log(means))), (n_bins - 1) / 2
    if n_bins < 2 or gain <= chance:
        return 0.0, np.zeros(n_bins)
    variance = 2 * (gain - chance) / totals.sum()
    # The evidence for a variance of the bins' logarithms, at its likeliest.
    evidence = gain - chance - chance * np.log(gain / chance)
    return evidence, np.log(means) * variance / (variance + 1 / totals)


def _of_numbers(values: FloatArray, subject: Formula | None = None) -> _Binned:
    count = int(np.clip(len(values) ** (1 / 3) / 1.5, 2, _MOST_BINS))
    rising, last = np.sort(values), len(values) - 1
    cuts = np.unique(rising[np.arange(1, count) * last // count])
    # A value that is a cut for many rows has a bin of its own.
    firsts, ends = (rising.searchsorted(cuts, side) for side in ("left", "right"))
    ends = np.unique([0, *firsts[(ends - firsts) * count > len(values)], *ends, len(values)])
    codes = rising[ends[1:] - 1].searchsorted(values)
    places = rising[(ends[:-1] + ends[1:] - 1) // 2]
    return _Binned(codes, places, subject, values)


def _of_columns(table: Table, misses: Outcome) -> Iterator[_Binned]:
    for position in shortlist(table, None, misses, _MOST_COLUMNS):
        described = table.schema.columns[position]
        own = column(described.name)
        if described.kind == "category":
            positions, levels = table.level_codes(described.name, gap_is_level=True)
            counts = np.bincount(positions[positions >= 0], minlength=len(levels))
            common = np.flatnonzero(counts >= _LEAST_LEVEL_ROWS)
            codes = np.full(len(levels) + 1, len(common))
            codes[common] = np.arange(len(common))
            yield _Binned(codes[positions], [levels[n] for n in common], own)
            continue
        for subject in (own, *[is_missing(described.name)] * described.has_gaps):
            yield _of_numbers(table.values(subject), subject)
