"""What the cells of one column mean to a formula: a number, a gap, or a category."""

import datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evofeat.formula.arithmetic import Values
from evofeat.formula.postfix import Leaf

_DAY = np.timedelta64(1, "D")
_EPOCH = np.datetime64("1970-01-01")


def read(leaf: Leaf, cells: Any) -> Values:
    if leaf.kind == "number":
        return numbers(cells, leaf.column)
    found = gaps(cells) if leaf.value is None else matches(cells, leaf.value)
    return found.astype(np.float64)


def gaps(cells: Any) -> NDArray[np.bool_]:
    return np.asarray(pd.isna(_series(cells)))


def matches(cells: Any, value: str | float) -> NDArray[np.bool_]:
    """Text matches the cells that print as it, a number those equal to it. A gap matches none."""
    codes, distinct = pd.factorize(_series(cells))
    as_compared = str if isinstance(value, str) else _as_number
    found = [as_compared(cell) == value for cell in distinct.tolist()]
    # A gap's code is -1.
    return np.array([*found, False])[codes]


def numbers(cells: Any, name: str) -> Values:
    """The cells as float64, with NaN for a gap. Dates and durations are counted in days."""
    series = _series(cells)
    if series.dtype.kind == "O":
        series = _typed(series.astype(object))
    if series.dtype.kind == "M":
        moments = pd.to_datetime(series, utc=True).dt.tz_convert(None)
        return (moments.to_numpy() - _EPOCH) / _DAY
    if series.dtype.kind == "m":
        return series.to_numpy() / _DAY
    if series.dtype.kind == "c":
        raise ValueError(f"Column {name!r} holds complex numbers. Use their real part or size.")
    try:
        values = series.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError, OverflowError):
        raise _not_numeric(series, name) from None
    if (infinite := np.flatnonzero(np.isinf(values))).size:
        raise ValueError(
            f"Column {name!r} has {infinite.size} infinite values (first at row {infinite[0]}). "
            "Replace them with finite numbers or gaps."
        )
    return values


def _series(cells: Any) -> pd.Series:
    if isinstance(cells, pd.Series):
        return cells
    # Polars columns convert themselves; through pandas they would be read cell by cell.
    return pd.Series(cells.to_numpy() if hasattr(cells, "to_numpy") else cells, copy=False)


def _typed(objects: pd.Series) -> pd.Series:
    first = next(iter(objects.dropna()), None)
    if isinstance(first, pd.Period):
        return _typed(objects.map(lambda cell: getattr(cell, "start_time", cell)).astype(object))
    if isinstance(first, datetime.date | np.datetime64):
        moments = pd.to_datetime(objects, utc=True, errors="coerce")
        return moments if moments.count() == objects.count() else objects
    return objects.infer_objects() if isinstance(first, datetime.timedelta) else objects


def _as_number(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    try:
        return float(cell)
    except ValueError:
        return None


def _not_numeric(series: pd.Series, name: str) -> ValueError:
    unread = pd.to_numeric(series.astype(str), errors="coerce").isna() & series.notna()
    row = int(np.argmax(unread))
    return ValueError(
        f"Column {name!r} is used as a number, but row {row} holds {series.iloc[row]!r}. "
        "Convert the column to numbers or dates."
    )
