"""The tables that the speed benchmarks search."""

from typing import NamedTuple

import numpy as np

from benchmarks import datasets


class Problem(NamedTuple):
    name: str
    X: np.ndarray
    y: np.ndarray
    X_new: np.ndarray
    y_new: np.ndarray


def wdbc(folder):
    """A fifth of the rows are kept back as new rows."""
    frame, labels = datasets.load(folder, "wdbc")
    X, y = frame.to_numpy(float), np.unique(labels, return_inverse=True)[1].astype(float)
    new, training = np.split(np.random.default_rng(0).permutation(len(y)), [len(y) // 5])
    return Problem("wdbc", X[training], y[training], X[new], y[new])


def noisy_law(n_rows=20_000):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((2 * n_rows, 30))
    y = X[:, 0] * X[:, 1] + X[:, 2] / (1 + X[:, 3] ** 2) + rng.standard_normal(len(X))
    return Problem("noisy law", X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:])


def sliced_law(rows, columns, classes):
    """The classes are equal slices of a noisy law of four columns."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns))
    law = X[:, 0] * X[:, 1] + X[:, 2] - np.abs(X[:, 3]) + 0.3 * rng.standard_normal(rows)
    return X, np.argsort(np.argsort(law)) * classes // rows
