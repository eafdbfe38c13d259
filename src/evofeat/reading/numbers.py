"""Many cells as numbers at once: their decimal mark, and the quick way to read plain ones."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evofeat.cells.numbers import OTHER_MARK
from evofeat.cells.values import gap_numbers
from evofeat.cells.writing import Writing
from evofeat.reading.blocks import TextBlock, as_mask

_COMMON_GAPS = pa.array(["", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null"])
_EVIDENCE_CELLS = 50_000


def mark_shown(cells: pa.Array) -> str | None:
    """The decimal mark of most cells that can be read in one way only: 0.5, but not 1.234."""
    sample = cells.slice(0, _EVIDENCE_CELLS)
    counts = {}
    for mark in OTHER_MARK:
        decimal = pc.match_substring_regex(
            sample, rf"^[^A-Za-z:/{mark}]*[{mark}]\d+[^A-Za-z\d.,]*$"
        )
        counts[mark] = np.count_nonzero(as_mask(decimal) & ~reads_both_ways(sample, mark))
    if not any(counts.values()):
        for mark, other in OTHER_MARK.items():
            millions = rf"^[^A-Za-z\d]*[1-9]\d?\d?([{other}]\d{{3}}){{2}}[^A-Za-z\d]*$"
            counts[mark] = pc.match_substring_regex(sample, millions).true_count
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def reads_both_ways(cells: pa.Array, mark: str) -> np.ndarray:
    """The cells in which ``mark`` could start the decimals or the last three digits."""
    return as_mask(pc.match_substring_regex(cells, rf"^[^\d.,]*[1-9]\d?\d?[{mark}]\d{{3}}\D*$"))


def plain_numbers(cells: pa.Array, mark: str) -> np.ndarray:
    """The quick way for cells as programs write them. Any other cell gives NaN."""
    pattern = rf"^[+-]?((0|[1-9]\d*)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$"
    numbers = pc.if_else(pc.match_substring_regex(cells, pattern), cells, None)
    if mark != ".":
        numbers = pc.replace_substring(numbers, mark, ".")
    return numbers.cast(pa.float64()).to_numpy(zero_copy_only=False)


def plain_columns(
    block: TextBlock, mark: str, missing: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """A block as numbers, and which columns hold nothing but plain numbers and common gaps."""
    cells = pc.ascii_trim_whitespace(block.cells)
    values = plain_numbers(cells, mark)
    is_plain = np.isfinite(values)
    if not is_plain.all():
        is_plain |= as_mask(pc.is_in(cells, _COMMON_GAPS))
    if missing:
        is_plain |= as_mask(pc.is_in(cells, pa.array(missing)))
        values = without_codes(values, missing, mark)
    return values.reshape(-1, block.width), is_plain.reshape(-1, block.width).all(axis=0)


def without_codes(values: np.ndarray, missing: Sequence[str], mark: str = ".") -> np.ndarray:
    """With NaN for the numbers that stand for a gap, so that -999 also covers -999.0."""
    codes = gap_numbers(Writing(tuple(missing), decimal=mark))
    return np.where(np.isin(values, codes), np.nan, values) if codes else values
