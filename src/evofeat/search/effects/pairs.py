"""A quick look at every two variables, for what they do together that a model has missed."""

from collections.abc import Mapping, Sequence

import numpy as np

from evofeat.arrays import FloatArray
from evofeat.fitting.threads import shared
from evofeat.search.effects.variables import Category, Variable

_N_CONTRASTS = 3
_MOST_PRODUCTS = 3e9
_MOST_SCORES = 4


def contrasts(variable: Variable) -> np.ndarray:
    """A few columns that stand for it: cosines of its rank, or its commonest levels."""
    if isinstance(variable, Category):
        found = variable.codes == np.arange(_N_CONTRASTS)[:, None]
        found[len(variable.levels) - 1 :] = False
        return standardised(found)
    middles = variable.below - variable.counts / len(variable.values) / 2
    waves = np.cos(np.pi * np.outer(np.arange(1, _N_CONTRASTS + 1), middles), dtype=np.float32)
    waves[len(middles) - 1 :] = 0
    return standardised(waves.take(variable.ranks, axis=1))


def standardised(vectors: np.ndarray) -> np.ndarray:
    n_rows = vectors.shape[1]
    centred = (vectors - vectors.sum(axis=1, keepdims=True) / n_rows).astype(np.float32, copy=False)
    spreads = np.sqrt(np.einsum("ij,ij->i", centred, centred) / n_rows)
    return centred / np.maximum(spreads, 1e-20)[:, None]


def pair_gains(
    variables: Sequence[np.ndarray], parts: Mapping[int, FloatArray], residuals: FloatArray
) -> FloatArray:
    """By the score tests of the products of ``contrasts``, for each variable with each later one.

    A variable's part in the model, if it has one, takes the place of its last contrast.
    """
    n_variables = len(variables)
    n_rows = int(_MOST_PRODUCTS / (n_variables * _N_CONTRASTS) ** 2)
    rows = slice(None, None, -(-residuals.shape[1] // max(n_rows, 2000)))
    columns = np.array([own[:, rows] for own in variables])
    for position, part in parts.items():
        if columns[position, 1].any():
            columns[position, -1] = standardised(part[None, rows])[0]
    columns = columns.reshape(n_variables * _N_CONTRASTS, -1)
    squares, total = columns**2, np.zeros((n_variables, n_variables))
    for own in residuals[np.argsort(-(residuals**2).sum(axis=1))[:_MOST_SCORES], rows]:
        own = standardised(own[None])[0]
        weighted = squares * np.abs(own)
        pulls, sizes = shared(
            lambda two: two[0] @ two[1].T, [(columns * own, columns), (weighted, weighted)]
        )
        tests = pulls**2 / (sizes + 1e-6)
        gains = np.maximum(tests / 2 - 1, 0).reshape(n_variables, _N_CONTRASTS, n_variables, -1)
        total += gains.sum(axis=(1, 3))
    return np.triu(total, 1)
