"""The rows that the search sees."""

import numpy as np

from evofeat.methods.base import FloatArray, IntArray, Problem
from evofeat.methods.stagewise.logistic import Labels

SEARCH_ROWS = 20_000


def all_labels(problem: Problem) -> Labels:
    return Labels(problem.y, _as_evidence(problem.weights), len(problem.classes))


def search_sample(problem: Problem) -> tuple[IntArray | None, Labels]:
    """At most ``SEARCH_ROWS`` rows with rare classes kept whole; ``None`` stands for all rows.

    Sampling by class moves only the intercepts of a logistic model, and they are fitted again.
    """
    everything = all_labels(problem)
    if len(problem.y) <= SEARCH_ROWS:
        return None, everything
    counts = np.bincount(problem.y)
    quotas = _quotas(counts)
    by_class = np.split(np.argsort(problem.y, kind="stable"), np.cumsum(counts)[:-1])
    chosen = [
        problem.rng.choice(members, quota, replace=False)
        for members, quota in zip(by_class, quotas, strict=True)
    ]
    rows = np.sort(np.concatenate(chosen))
    y, weights = problem.y[rows], problem.weights[rows]
    # A class that the user's weights favour keeps that share; sampling does not multiply it.
    shares = np.maximum(everything.shares, quotas / len(rows))
    weights = weights * (shares / np.bincount(y, weights))[y]
    return rows, Labels(y, _as_evidence(weights), len(counts))


def _quotas(counts: IntArray) -> IntArray:
    """Equal numbers from each class, with what the small classes leave going to the others."""
    quotas, left = np.zeros_like(counts), SEARCH_ROWS
    for n_done, k in enumerate(np.argsort(counts, kind="stable")):
        quotas[k] = min(counts[k], left // (len(counts) - n_done))
        left -= quotas[k]
    return quotas


def _as_evidence(weights: FloatArray) -> FloatArray:
    """Scaled to add up to Kish's effective number of rows, so that prices keep their meaning."""
    return weights * (weights.sum() / (weights @ weights))
