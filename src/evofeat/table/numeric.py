"""Learns numeric columns, many at a time: the fill, the gaps, and whether to set one aside."""

import re
from collections.abc import Sequence

import numpy as np

from evofeat.formula import cells
from evofeat.table.schema import CONSTANT, EMPTY, IDENTIFIER, Column
from evofeat.table.source import Source

MIN_COUNTER_ROWS = 50
MIN_COUNTER_DENSITY = 0.4
"""Row numbers stay this dense in a training fold; measurements so dense would have repeats."""
MIN_IDENTIFIER_VALUES = 20

_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])id($|[\W_])|^(index|row|row_?id|unnamed: 0)$)|[a-z]I[dD]$"
)


def number_columns(
    block: np.ndarray, names: Sequence[str], forced: np.ndarray, may_identify: bool
) -> list[Column]:
    # One sort gives the range, the gaps (NaN sorts last) and the median, and is no slower than
    # a selection.
    ordered = np.array(block.T, order="C")
    ordered.sort(axis=1)
    counts = np.full(len(names), len(block))
    has_gaps = np.isnan(ordered[:, -1])
    counts[has_gaps] -= np.isnan(ordered[has_gaps]).sum(axis=1)
    last = np.maximum(counts - 1, 0)
    low, below, above, high = (
        ordered[np.arange(len(names)), place] for place in (0, last // 2, (last + 1) // 2, last)
    )
    for place in np.flatnonzero(np.isinf(low) | np.isinf(high)):
        cells.numbers(block[:, place], names[place])  # raises, naming the row

    reasons = np.full(len(names), None)
    if may_identify:
        for place in np.flatnonzero((low == np.floor(low)) & (high == np.floor(high))):
            if _is_identifier(ordered[place, : counts[place]], names[place]):
                reasons[place] = IDENTIFIER
    reasons[(low == high) & ~has_gaps] = CONSTANT
    reasons[counts == 0] = EMPTY
    reasons[forced] = None
    # Halved first, as the sum of two large values overflows.
    fills = np.nan_to_num(np.where(below == above, below, below / 2 + above / 2))
    return [
        Column(name, "number", fill, gaps, set_aside=reason)
        for name, fill, gaps, reason in zip(
            names, fills.tolist(), has_gaps.tolist(), reasons, strict=True
        )
    ]


def _is_identifier(ordered: np.ndarray, name: str) -> bool:
    """Whole numbers that are named as an id, or that count the rows."""
    n_values, span = len(ordered), float(ordered[-1]) - float(ordered[0]) + 1
    is_named = _IDENTIFIER_NAME.search(name) is not None
    may_count = n_values >= MIN_COUNTER_ROWS and MIN_COUNTER_DENSITY <= n_values / span <= 1
    if not (is_named or may_count) or (ordered != np.floor(ordered)).any():
        return False
    n_distinct = 1 + np.count_nonzero(ordered[1:] != ordered[:-1])
    return n_distinct == n_values or (is_named and n_distinct >= MIN_IDENTIFIER_VALUES)


def sparse_number_columns(source: Source, places: np.ndarray, forced: np.ndarray) -> list[Column]:
    """Columns that are finite and mostly zero, so that their median is known unread."""
    in_use = ((source.csc != 0).sum(axis=0) > 0) | forced
    return [
        Column(source.names[place], set_aside=None if in_use[place] else CONSTANT)
        for place in places.tolist()
    ]
