"""Finds the columns that give the label away.

With the rows sorted by such a column, neighbours nearly always share a label. Counting the
neighbours that do not is one sort for each column, and treats numbers, categories and gaps alike.
"""

import numpy as np

from evofeat.cells.containers import batches
from evofeat.table.table import Table

SCREEN_ROWS = 64
SAMPLE_ROWS = 4_000
SCREEN_SHARE = 0.35
LEAK_SHARE = 0.05
"""Label changes between neighbours, as a share of those in shuffled rows: about 99% accuracy."""
MIN_CHANCE_CHANGES = 15
"""With fewer changes expected, a wide table has a perfect column by luck."""
MOSTLY_TIES = 0.75


def leaking_columns(table: Table, y: np.ndarray) -> list[str]:
    """The columns in use that alone predict the class codes ``y`` almost perfectly."""
    suspects = np.flatnonzero(table.in_use)
    # A fixed order that owes nothing to the file's, which is often sorted by class.
    rng = np.random.default_rng(0)
    members = [np.flatnonzero(y == label) for label in range(y.max() + 1)]
    for n_rows, share in (SCREEN_ROWS, SCREEN_SHARE), (SAMPLE_ROWS, LEAK_SHARE):
        quota = max(n_rows // len(members), 4)
        rows = np.concatenate([rng.choice(m, min(len(m), quota), replace=False) for m in members])
        rng.shuffle(rows)
        suspects = _within(share, table, suspects, rows, y[rows])
    if len(rows) * _chance_of_change(y[rows]) < MIN_CHANCE_CHANGES:
        return []
    return [table.schema.names[position] for position in suspects]


def _within(
    share: float, table: Table, columns: np.ndarray, rows: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    kept = [
        batch[_relative_changes(table.sort_keys(batch, rows), labels) <= share]
        for batch in batches(columns, len(rows))
    ]
    return np.concatenate(kept) if kept else columns


def _relative_changes(keys: np.ndarray, labels: np.ndarray) -> np.ndarray:
    keys = np.nan_to_num(keys.T, nan=np.inf)
    order = keys.argsort(axis=1, kind="stable")
    keys, labels_in_order = np.take_along_axis(keys, order, axis=1), labels[order]
    changes = labels_in_order[:, 1:] != labels_in_order[:, :-1]
    ties = keys[:, 1:] == keys[:, :-1]
    # A perfect column still changes label once between classes, and between any two of a few
    # distinct values.
    in_order = (changes.sum(axis=1) - labels.max()) / (len(labels) - 1)
    among_ties = (changes & ties).sum(axis=1) / np.maximum(ties.sum(axis=1), 1)
    rates = np.where(ties.mean(axis=1) >= MOSTLY_TIES, among_ties, in_order)
    return rates / _chance_of_change(labels)


def _chance_of_change(labels: np.ndarray) -> float:
    return 1 - float(np.sum((np.bincount(labels) / len(labels)) ** 2))
