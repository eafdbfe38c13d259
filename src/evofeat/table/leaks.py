"""Finds the columns that give the outcome away.

With the rows sorted by such a column, neighbours nearly always share a class, or are close in the
order of a numeric outcome. Measuring how far they differ is one sort for each column, and treats
numbers, categories and gaps alike.
"""

import numpy as np
import pandas as pd

from evofeat.cells.containers import batches
from evofeat.table.table import Table

SCREEN_ROWS = 64
SAMPLE_ROWS = 4_000
SCREEN_SHARE = 0.35
LEAK_SHARE = 0.05
"""Label changes between neighbours, as a share of those in shuffled rows: about 99% accuracy."""
NUMERIC_LEAK_SHARE = 0.002
"""The share of the ranks' variance that is left: a correlation of 0.999, past most true causes."""
MIN_CHANCE_CHANGES = 15
"""With fewer changes expected, a wide table has a perfect column by luck."""
MOSTLY_TIES = 0.75


def leaking_columns(table: Table, y: np.ndarray) -> list[str]:
    """The columns in use that alone predict ``y``, class codes or floats, almost perfectly."""
    suspects, is_numeric = np.flatnonzero(table.in_use), y.dtype.kind == "f"
    # A fixed order that owes nothing to the file's, which is often sorted by the outcome.
    rng = np.random.default_rng(0)
    strata = np.zeros(len(y), dtype=int) if is_numeric else y
    members = [np.flatnonzero(strata == label) for label in range(strata.max() + 1)]
    leak_share = NUMERIC_LEAK_SHARE if is_numeric else LEAK_SHARE
    for n_rows, share in (SCREEN_ROWS, SCREEN_SHARE), (SAMPLE_ROWS, leak_share):
        quota = max(n_rows // len(members), 4)
        rows = np.concatenate([rng.choice(m, min(len(m), quota), replace=False) for m in members])
        rng.shuffle(rows)
        outcome = pd.Series(y[rows]).rank().to_numpy() if is_numeric else y[rows]
        if outcome.min() < outcome.max():
            suspects = _within(share, table, suspects, rows, outcome)
    if len(rows) * _chance_of_change(outcome) < MIN_CHANCE_CHANGES:
        return []
    return [table.schema.names[position] for position in suspects]


def _within(
    share: float, table: Table, columns: np.ndarray, rows: np.ndarray, outcome: np.ndarray
) -> np.ndarray:
    kept = [
        batch[_relative_changes(table.sort_keys(batch, rows), outcome) <= share]
        for batch in batches(columns, len(rows))
    ]
    return np.concatenate(kept) if kept else columns


def _relative_changes(keys: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    keys = np.nan_to_num(keys.T, nan=np.inf)
    order = keys.argsort(axis=1, kind="stable")
    keys, steps = np.take_along_axis(keys, order, axis=1), np.diff(outcome[order], axis=1)
    changes, by_chance = _changes(steps, outcome)
    ties = keys[:, 1:] == keys[:, :-1]
    # A perfect column still steps once through the outcomes, and changes between any two of a few
    # distinct values.
    unavoidable = _changes(np.diff(np.sort(outcome)), outcome)[0].sum()
    in_order = (changes.sum(axis=1) - unavoidable) / (len(outcome) - 1)
    among_ties = (changes * ties).sum(axis=1) / np.maximum(ties.sum(axis=1), 1)
    return np.where(ties.mean(axis=1) >= MOSTLY_TIES, among_ties, in_order) / by_chance


def _changes(steps: np.ndarray, outcome: np.ndarray) -> tuple[np.ndarray, float]:
    """The size of each step between neighbours, and its mean among shuffled rows."""
    if outcome.dtype.kind == "f":
        return steps**2, 2 * outcome.var()
    return steps != 0, _chance_of_change(outcome)


def _chance_of_change(outcome: np.ndarray) -> float:
    return 1 - float(np.sum((np.unique(outcome, return_counts=True)[1] / len(outcome)) ** 2))
