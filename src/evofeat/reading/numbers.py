"""Numbers as people write them: with either decimal mark, grouped digits, or a currency sign."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evofeat.reading.source import TextBlock, as_mask
from evofeat.reading.words import plain

OTHER_MARK = {".": ",", ",": "."}

_CURRENCY = "[$€£¥₹₩₽]"
_WRAPPED = re.compile(
    rf"(?P<sign>[+-]?) ?(?P<before>{_CURRENCY}?) ?(?P<inner_sign>-?)(?P<digits>[\d.,][\d.,' ]*?)"
    rf"(?P<exponent>[eE][+-]?\d+)? ?(?P<after>%|-|{_CURRENCY})?",
    re.ASCII,
)
_INFINITY = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)
_COMMON_GAPS = pa.array(["", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null"])
_EVIDENCE_CELLS = 50_000
_LONGEST_NUMBER = 400


def _digits(mark: str) -> re.Pattern[str]:
    point, comma = re.escape(mark), re.escape(OTHER_MARK[mark])
    # Groups of two are Indian usage: 12,34,567.
    grouped = rf"[1-9]\d{{0,2}}(?:{comma}\d\d)*(?:[{comma}' ]\d{{3}})+"
    return re.compile(rf"(?:\d+|{grouped})(?:{point}\d*)?|{point}\d+")


_DIGITS = {mark: _digits(mark) for mark in OTHER_MARK}


class Number(NamedTuple):
    value: float
    unit: str = ""
    """A currency or percent sign."""


def parse_number(cell: str, mark: str) -> Number | None:
    """The number in a cell whose decimal mark is ``mark``, or None if it holds none."""
    text = plain(cell)
    if len(text) > _LONGEST_NUMBER:
        return None
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]  # as accountants write it
    if _INFINITY.fullmatch(text):
        return Number(np.inf)
    parts = _WRAPPED.fullmatch(text)
    if not parts or not _DIGITS[mark].fullmatch(parts["digits"]):
        return None
    after = parts["after"] or ""
    signs = parts["sign"] + parts["inner_sign"] + ("-" if after == "-" else "")
    if len(signs) > 1 or (after == "%" and parts["exponent"]):
        return None
    digits = re.sub(rf"[^\d{mark}]", "", parts["digits"]).replace(mark, ".")
    exponent = "e-2" if after == "%" else parts["exponent"] or ""
    return Number(float(signs + digits + exponent), parts["before"] or after.strip("-"))


def is_number(cell: str) -> bool:
    return any(parse_number(cell, mark) is not None for mark in OTHER_MARK)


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
    codes = [number.value for text in missing if (number := parse_number(text, mark))]
    return np.where(np.isin(values, codes), np.nan, values) if codes else values
