"""What a cell of any Arrow type means, and how it is spelt as text."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_DAYS_IN_A_MONTH = 30  # as PostgreSQL and DuckDB count an interval
_PANDAS_TYPES = ("pandas.period", "pandas.interval")


def by_meaning(cells: pa.Array) -> pa.Array:
    """Cells as numbers, truths, moments, durations or else text."""
    cells = _unwrapped(cells)
    kind = cells.type
    if _extension(kind) == "pandas.period":
        return pa.array(cells.to_pandas().dt.start_time)
    if pa.types.is_interval(kind):
        days = [c and _DAYS_IN_A_MONTH * c.months + c.days for c in cells.to_pylist()]
        clock = [c and c.nanoseconds // 1000 for c in cells.to_pylist()]
        return pa.array(np.array(days, "m8[D]") + np.array(clock, "m8[us]"))
    if _is_moment(kind):
        return pc.if_else(pa.array(_infinities(cells) != 0), None, cells)
    if is_nested(kind):
        return _each(cells, str)
    is_plain = pa.types.is_primitive(kind) or pa.types.is_decimal(kind)
    return cells if is_plain and not pa.types.is_time(kind) else _spelt(cells)


def as_text(cells: pa.Array) -> pa.Array:
    """Cells as text that says what they mean, with nothing for a gap."""
    text = _spelt(_unwrapped(cells))
    return text.fill_null("") if text.null_count else text


def take(cells: pa.Array, chosen: np.ndarray) -> pa.Array:
    try:
        return cells.take(chosen)
    except pa.ArrowNotImplementedError:  # Views of text, wherever they are nested.
        return pa.concat_arrays([cells[:0], *(cells.slice(position, 1) for position in chosen)])


def is_nested(kind: pa.DataType) -> bool:
    """Whether the cells are lists, maps or records."""
    stored = getattr(kind, "storage_type", kind)
    return pa.types.is_nested(stored) and _extension(kind) not in _PANDAS_TYPES


def _extension(kind: pa.DataType) -> str | None:
    return getattr(kind, "extension_name", None)


def _is_moment(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind) or pa.types.is_date(kind)


def _unwrapped(cells: pa.Array) -> pa.Array:
    """Without the encodings and labels that change no value."""
    if pa.types.is_dictionary(cells.type):
        return _unwrapped(cells.dictionary_decode())
    name = _extension(cells.type)
    if name == "arrow.bool8":
        return cells.storage.cast(pa.bool_())
    return cells if name in (None, "arrow.uuid", *_PANDAS_TYPES) else cells.storage


def _spelt(cells: pa.Array) -> pa.Array:
    kind = cells.type
    if _extension(kind) in _PANDAS_TYPES or pa.types.is_duration(kind):
        return pa.array(cells.to_pandas().map(str, na_action="ignore").astype(object), pa.string())
    if _extension(kind) or "binary" in str(kind).partition("<")[0]:
        return _each(cells, _plain)
    if is_nested(kind):
        return _each(cells, lambda cell: json.dumps(cell, ensure_ascii=False, default=_plain))
    if pa.types.is_interval(kind):
        return _each(cells, _interval)
    text = cells.cast(pa.string())
    if pa.types.is_time(kind):
        return pc.replace_substring_regex(text, r"\.0+$", "")
    if _is_moment(kind) and (signs := _infinities(cells)).any():
        return pc.if_else(signs != 0, np.where(signs > 0, "infinity", "-infinity"), text)
    return text


def _infinities(moments: pa.Array) -> np.ndarray:
    """1 or -1 where a database wrote its infinite date, which is the largest number that fits."""
    width = moments.type.bit_width
    counts = moments.view(pa.type_for_alias(f"int{width}")).fill_null(0).to_numpy()
    return np.where(np.abs(counts) == 2 ** (width - 1) - 1, np.sign(counts), 0)


def _each(cells: pa.Array, spell: Callable[[Any], str]) -> pa.Array:
    return pa.array([None if c is None else spell(c) for c in cells.to_pylist()], pa.string())


def _plain(cell: object) -> str:
    """Bytes are text if they can be, as older writers do not mark text, and else hexadecimal."""
    if not isinstance(cell, bytes):
        return str(cell)
    text = cell.decode(errors="surrogateescape")
    return text if "".join(text.split()).isprintable() else "0x" + cell.hex()


def _interval(cell: pa.MonthDayNano) -> str:
    seconds = cell.nanoseconds / 1e9
    parts = {"months": cell.months, "days": cell.days, "seconds": seconds}
    return " ".join(f"{n:.15g} {unit}" for unit, n in parts.items() if n) or "0 days"
