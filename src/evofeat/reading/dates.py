"""Dates as people write them. Each is rewritten in ISO form, for pandas to read."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from evofeat.reading.words import plain

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: str(number)
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for length in (3, 4, None)
}
_PART = r"(\d{1,4}(?:st|nd|rd|th)?|[a-z]{3,9})"
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"{_PART}([-/., 年]{{1,2}}){_PART}[-/., 月]{{1,2}}"
    r"(\d{1,4})日?(?:(?:t|,? | at )(\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)? ?(am|pm)?"
    r" ?(?:z|utc|gmt)?([+-]\d\d(?::?\d\d)?)?)?",
    re.ASCII,
)
_REWRITTEN = [
    # SAS and Stata: 31JAN2024, 31JAN2024:13:30:00
    (re.compile(r"(\d\d?)([a-z]{3})(\d{4}|\d\d)(?:[: ](\d\d?:.+))?"), r"\1-\2-\3 \4"),
    # C, Java and git: Wed Jan 31 13:30:00 2024
    (re.compile(r"[a-z]{3} ([a-z]{3} \d\d?) ([\d:]+)(?: utc| gmt)? (\d{4})(.*)"), r"\1 \3 \2\4"),
    # ISO 8601 without separators: 20240131T133000Z
    (re.compile(r"(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d)(.*)"), r"\1-\2-\3 \4:\5:\6\7"),
]
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_CENTURY_PIVOT = 69  # as in POSIX: 68 is 2068, and 69 is 1969


class Date(NamedTuple):
    year: str
    month: str
    day: str
    time: str
    may_swap: bool
    """Day and month are both numbers ahead of the year. They are held as if the day came first."""

    def iso(self, order: str | None) -> str:
        swap = self.may_swap and order == "mdy"
        month, day = (self.day, self.month) if swap else (self.month, self.day)
        return f"{self.year}-{month:0>2}-{day:0>2}{self.time}"


def parse_date(cell: str) -> Date | None:
    """The parts of a cell that has the shape of a date, even if no calendar has that day."""
    text = plain(cell).lower()
    for pattern, usual_form in _REWRITTEN:
        if unusual := pattern.fullmatch(text):
            text = unusual.expand(usual_form).strip()
    found = _DATE.fullmatch(text)
    if not found:
        return None
    first, separator, second, last = found.groups()[:4]
    first, second = (
        part.rstrip("stndrh") if part[0].isdigit() else part for part in (first, second)
    )
    may_swap = False
    if first in _MONTHS:
        year, month, day = last, _MONTHS[first], second
    elif len(first) == 4:
        year, month, day = first, _MONTHS.get(second, second), last
    else:
        year, month, day = last, _MONTHS.get(second, second), first
        may_swap = second not in _MONTHS
        is_version = separator == "." and len(year) == 2 and len(first + second) < 4
        if may_swap and (is_version or separator in (",", " ", ", ")):
            return None
    if (
        not (year + month + day).isdigit()
        or len(year) not in (2, 4)
        or max(len(month), len(day)) > 2
    ):
        return None
    if len(year) == 2:
        year = ("19" if int(year) >= _CENTURY_PIVOT else "20") + year
    return Date(year, month, day, _time(*found.groups()[4:]), may_swap)


def _time(
    hour: str | None, minute: str, second: str | None, half: str | None, zone: str | None
) -> str:
    if hour is None:
        return ""
    hours = int(hour) if half is None else int(hour) % 12 + 12 * (half == "pm")
    return f"T{hours:02}:{minute}{(second or '').replace(',', '.')[:10]}{zone or ''}"


def order_shown(dates: Sequence[Date | None]) -> str | None:
    """Whether the day or the month comes first, by the dates that can be read in one way only."""
    swappable = [date for date in dates if date and date.may_swap]
    day_first = sum(int(date.day) > 12 for date in swappable)
    month_first = sum(int(date.month) > 12 for date in swappable)
    if not day_first and not month_first:
        return None
    return "dmy" if day_first >= month_first else "mdy"


def depends_on_order(date: Date | None) -> bool:
    return date is not None and date.may_swap and int(date.day) != int(date.month)


def as_moments(dates: Sequence[Date | None], order: str | None) -> np.ndarray:
    """In UTC where a zone is given, with NaT for whatever is not a real date."""
    return _read_iso([date.iso(order) if date else None for date in dates])


def iso_moments(cells: Sequence[str]) -> np.ndarray:
    """The quick way for cells that are in ISO form already. Any other cell gives NaT."""
    return _read_iso([cell if _ISO.match(cell) else None for cell in cells])


def _read_iso(texts: list[str | None]) -> np.ndarray:
    moments = pd.to_datetime(
        pd.Series(texts, dtype=object), format="ISO8601", utc=True, errors="coerce"
    )
    return moments.dt.tz_convert(None).to_numpy().astype("datetime64[us]")
