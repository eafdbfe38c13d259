"""Tests of whether a binned leaf and the label are independent within strata of the rows.

Evidence is minus the natural logarithm of a p-value. Tables are leaves × bins × strata × classes.
"""

from functools import cache

import numpy as np
from scipy.special import gammaincc, gammaln, xlogy

_TINY = 1e-300


def chi_squared_evidence(statistic: np.ndarray, freedom: np.ndarray | float) -> np.ndarray:
    """From the χ² distribution, also where the p-value itself would underflow."""
    x, shape = np.maximum(statistic / 2, _TINY), np.maximum(freedom, 1) / 2
    p_value = gammaincc(shape, x)
    far_tail = x - (shape - 1) * np.log(x) + gammaln(shape)
    return np.where(p_value > _TINY, -np.log(np.maximum(p_value, _TINY)), far_tail)


def g_statistic(tables: np.ndarray) -> np.ndarray:
    """Twice the log-likelihood gained by knowing the bin as well as the stratum."""
    by_bin, by_class = tables.sum(axis=3), tables.sum(axis=1)
    terms = [
        xlogy(counts, counts).reshape(len(tables), -1).sum(axis=1)
        for counts in (tables, by_bin, by_class, by_bin.sum(axis=1))
    ]
    return 2 * (terms[0] - terms[1] - terms[2] + terms[3])


def difference_evidence(tables: np.ndarray) -> np.ndarray:
    """The G-test, which sees any difference between the bins.

    Pearson's test would do on large counts, but takes one rare value in a rare class for proof.
    """
    by_bin, by_class = tables.sum(axis=3), tables.sum(axis=1)
    totals = by_bin.sum(axis=1)
    n_bins, n_classes = (by_bin > 0).sum(axis=1), (by_class > 0).sum(axis=2)
    freedom = (np.maximum(n_bins - 1, 0) * np.maximum(n_classes - 1, 0)).sum(axis=1)
    expected = by_bin[..., None] * (by_class / np.maximum(totals, _TINY)[..., None])[:, None]
    # With a few rows a cell, G is larger by chance than its degrees of freedom say.
    by_chance = _chance_g(expected) - _chance_g(by_bin) - _chance_g(by_class) + _chance_g(totals)
    return chi_squared_evidence(g_statistic(tables), np.maximum(freedom, by_chance))


def trend_evidence(tables: np.ndarray) -> np.ndarray:
    """A rank test for a shift between the classes, which needs the fewest rows to see one."""
    sizes = tables.sum(axis=(2, 3))
    shares = sizes / sizes.sum(axis=1, keepdims=True)
    ranks = np.cumsum(shares, axis=1) - shares / 2 - 0.5
    variance = np.maximum((shares * ranks**2).sum(axis=1), 1e-15)

    by_class = tables[0].sum(axis=0)
    odds = by_class / np.maximum(by_class.sum(axis=1, keepdims=True), _TINY)
    rank_sums = np.einsum("lb,lbsk->lsk", ranks, tables)
    shifts = rank_sums.sum(axis=1) - rank_sums.sum(axis=2) @ odds
    spreads, directions = np.linalg.eigh(np.diag(by_class.sum(axis=0)) - by_class.T @ odds)
    real = spreads > 1e-6
    statistic = ((shifts @ directions[:, real]) ** 2 / spreads[real]).sum(axis=1) / variance
    # A trend cannot explain more than the bins do. The cap disarms rare values in rare classes.
    return chi_squared_evidence(np.minimum(statistic, g_statistic(tables)), real.sum())


def count_discoveries(evidence: np.ndarray, level: float) -> int:
    """How many tests pass, given the evidence of each from the strongest to the weakest.

    Holm's method takes the clear cases, and Benjamini and Hochberg's then looks for a crowd of
    weak ones among the rest. Applied to all at once, the latter would let each clear case make
    room for some noise.
    """
    n_left = np.arange(len(evidence), 0, -1)
    n_clear = int(np.logical_and.accumulate(evidence >= np.log(n_left / level)).sum())
    rest = evidence[n_clear:]
    passing = np.flatnonzero(rest >= np.log(len(rest) / level / np.arange(1, len(rest) + 1)))
    return n_clear + int(passing.max(initial=-1)) + 1


def merge_bins(tables: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Add up the bins that ``parts`` (leaves × bins) puts together."""
    members = (parts[:, None, :] == np.arange(parts.max() + 1)[:, None]).astype(float)
    flat = members @ tables.reshape(*tables.shape[:2], -1)
    return flat.reshape(len(tables), -1, *tables.shape[2:])


def _chance_g(expected: np.ndarray) -> np.ndarray:
    """For each leaf, the mean G of Poisson counts about their ``expected`` values."""
    step, curve = _chance_curve()
    places = np.minimum(np.ceil(expected / step), len(curve) - 1).astype(np.intp)
    return curve[places].reshape(len(expected), -1).sum(axis=1)


@cache
def _chance_curve() -> tuple[float, np.ndarray]:
    step = 0.02
    means, counts = np.arange(step, 40, step)[:, None], np.arange(100)
    chances = np.exp(counts * np.log(means) - means - gammaln(counts + 1))
    return step, np.r_[0, 2 * (chances * xlogy(counts, counts / means)).sum(axis=1), 1]
