"""The rows that the searches see when a table is tall, and what each row weighs."""

from typing import NamedTuple

import numpy as np

from evofeat.methods.base import FloatArray, IntArray, Problem


class Sample(NamedTuple):
    """Rows in the table's order, with every class among them."""

    rows: IntArray
    y: IntArray
    precisions: FloatArray
    """What each row is worth as evidence."""
    weights: FloatArray
    """What each row is worth to the user, adding up to 1."""


def precisions(y: IntArray, weights: FloatArray) -> FloatArray:
    """The weights, scaled to add up to each class's effective number of rows (after Kish).

    Weighing a class more does not make a chance difference between the classes more certain.
    """
    shares = weights / np.bincount(y, weights)[y]
    return shares / np.bincount(y, shares**2)[y]


def draw_sample(problem: Problem, size: int) -> Sample:
    """About ``size`` rows, shared evenly among the classes so that a rare one keeps all of its."""
    y, weights = problem.y, problem.weights
    rows = np.arange(len(y))
    if len(y) > size:
        counts = np.bincount(y)
        ordered = np.sort(counts)
        fair_shares = (size - np.cumsum(ordered) + ordered) / np.arange(len(counts), 0, -1)
        quota = max(2, int(fair_shares.max()))
        by_class = np.split(np.argsort(y, kind="stable"), np.cumsum(counts)[:-1])
        kept = [problem.rng.choice(own, min(quota, len(own)), replace=False) for own in by_class]
        rows = np.sort(np.concatenate(kept))
    scale = np.bincount(y, weights) / np.bincount(y[rows], weights[rows]) / weights.sum()
    y, weights = y[rows], weights[rows]
    return Sample(rows, y, precisions(y, weights), weights * scale[y])


def draw_unweighted(problem: Problem, size: int) -> IntArray:
    """Rows for a screen that counts every row alike: light rows are left to chance."""
    sample = draw_sample(problem, size)
    return sample.rows[problem.rng.random(len(sample.rows)) < 2 * sample.precisions]


def draw_share(y: IntArray, share: float, rng: np.random.Generator) -> IntArray:
    """That share of each class's rows, rounded up."""
    kept = [
        rng.choice(own, int(np.ceil(share * len(own))), replace=False)
        for own in (np.flatnonzero(y == label) for label in range(y.max() + 1))
    ]
    return np.sort(np.concatenate(kept))
