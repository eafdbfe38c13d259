"""Numbers as people write them: with either decimal mark, grouped digits, or a currency sign."""

import math
import re
from typing import NamedTuple

from evofeat.cells.words import plain

OTHER_MARK = {".": ",", ",": "."}

_CURRENCY = "[$€£¥₹₩₽]"
_WRAPPED = re.compile(
    rf"(?P<sign>[+-]?) ?(?P<before>{_CURRENCY}?) ?(?P<inner_sign>-?)(?P<digits>[\d.,][\d.,' ]*?)"
    rf"(?P<exponent>[eE][+-]?\d+)? ?(?P<after>%|-|{_CURRENCY})?",
    re.ASCII,
)
_INFINITY = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)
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
        return Number(math.inf)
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
