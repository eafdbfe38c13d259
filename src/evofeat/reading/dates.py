"""What a whole column of dates shows: the order of day and month, and the forms in use."""

import datetime
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evofeat.cells.dates import Date, parse_date, since_1970

_ISO = r"^\d{4}-\d\d-\d\d"
_MOST_FORMATS = 12
# Each part of a date but the day, the month's number and a short year, which only order tells.
_DIRECTIVES = [
    (r"(?<=\d:\d\d)(.*)(?:z|[+-]\d\d:?\d\d)$", r"\1%z"),
    (r"\d\d?(?=:\d\d(?::\d\d)?(?:\.\d+)? ?[ap]m)(.*)[ap]m", r"%I\1%p"),
    (r"(?<!\d)(%I|\d\d?):\d\d(?!\d)", lambda time: ("%I" if time[1] == "%I" else "%H") + ":%M"),
    (r"%M:\d\d\.\d+", "%M:%S.%f"),
    (r"%M:\d\d", "%M:%S"),
    (r"(mon|tue|wed|thu|fri|sat|sun)([a-z]*)", lambda day: "%A" if day[2] else "%a"),
    (r"(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)([a-z]*)", lambda m: "%B" if m[2] else "%b"),
    (r"\d{4}", "%Y"),
]


def iso_moments(texts: pa.Array) -> np.ndarray:
    """The quick way for cells that are in ISO form already. Any other cell gives NaT."""
    iso = pc.if_else(pc.match_substring_regex(texts, _ISO), texts, None).to_pandas()
    moments = pd.to_datetime(iso, format="ISO8601", utc=True, errors="coerce")
    return moments.dt.tz_convert(None).to_numpy().astype("datetime64[us]")


def order_shown(dates: Sequence[Date | None]) -> str | None:
    """Whether the day or the month comes first, by the dates that can be read in one way only."""
    swappable = [date for date in dates if date and date.may_swap]
    day_first = sum(int(date.day) > 12 for date in swappable)
    month_first = sum(int(date.month) > 12 for date in swappable)
    if not day_first and not month_first:
        return None
    return "dmy" if day_first >= month_first else "mdy"


def formats_shown(texts: pa.Array, order: str | None) -> tuple[str, ...]:
    """The ``strptime`` patterns of some dates, commonest first. Nothing if all are in ISO form."""
    texts = pc.utf8_trim_whitespace(texts)
    if pc.all(pc.match_substring_regex(texts, _ISO), min_count=0).as_py():
        return ()
    shapes = pc.replace_substring_regex(texts, r"\d", "0")
    formats: Counter[str] = Counter()
    for text, count in texts.to_pandas().groupby(shapes.to_pandas()).agg(["first", "size"]).values:
        formats[_format_of(text, order)] += count
    found = tuple(pattern for pattern, _ in formats.most_common())
    return found if len(found) <= _MOST_FORMATS else ("?",)


def _format_of(text: str, order: str | None) -> str:
    pattern, date = text, parse_date(text)
    for part, directive in _DIRECTIVES:
        pattern = re.sub(part, directive, pattern, count=1, flags=re.IGNORECASE)  # type: ignore[call-overload]
    month_first = order == "mdy" or pattern.startswith("%Y")
    for letter in "dy" if "%b" in pattern.lower() else "mdy" if month_first else "dmy":
        pattern = re.sub(r"\d+", f"%{letter}", pattern, count=1)
    try:
        span = since_1970(datetime.datetime.strptime(text, pattern))
    except (ValueError, re.error):
        return "?"
    return pattern if date and span == date.since_1970(order) else "?"
