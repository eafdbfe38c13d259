"""Reads a table with NumPy alone. The Python export copies everything below the imports."""

import datetime
from typing import Any

import numpy as np


class Rows:
    """The model's columns in a frame, a dict of columns, a dict of one row, or a matrix."""

    def __init__(self, X: Any, positions: dict[str, int], n_columns: int) -> None:
        names = _names(X)
        if names is None:
            self._cells, self.count = _by_position(X, positions, n_columns)
            return
        for name in positions:
            if (count := names.count(name)) != 1:
                raise ValueError(f"The model needs one column named {name!r}, but X has {count}.")
        self._cells = {name: _as_array(X[name]) for name in list(positions) or names[:1]}
        lengths = {len(cells) for cells in self._cells.values()}
        if len(lengths) > 1:
            raise ValueError(f"The columns must have one length, but have {sorted(lengths)} rows.")
        self.count = lengths.pop() if lengths else len(X)

    def unchanged(self, name: str) -> Any:
        return self._cells[name]

    def number(self, name: str, fill: float) -> Any:
        """The column as numbers, with `fill` for a gap. Dates are days since 1970-01-01."""
        cells = self._cells[name]
        if cells.dtype.kind in "Mm":
            values = _days(cells)
        elif cells.dtype.kind in "biuf":
            values = cells.astype(np.float64)
        else:
            values = np.array([_number(cell, name, row) for row, cell in enumerate(cells.tolist())])
        if np.isinf(values).any():
            row = np.argmax(np.isinf(values))
            raise ValueError(f"Column {name!r} is infinite at row {row}. Make that a gap.")
        return np.where(np.isnan(values), fill, values)

    def is_missing(self, name: str) -> Any:
        cells = self._cells[name]
        if cells.dtype.kind == "O":
            return np.array([_is_gap(cell) for cell in cells], dtype=np.float64)
        return (cells != cells).astype(np.float64)

    def equals(self, name: str, value: str | float) -> Any:
        """1 where the column holds `value`, and 0 for a gap or any other value."""
        return np.array([_matches(cell, value) for cell in self._cells[name].tolist()], np.float64)

    def lookup(self, name: str, numbers: dict[Any, float], default: float) -> Any:
        """The number of each row's level, or `default`. The level None stands for a gap."""
        tests = [self.is_missing(name) if v is None else self.equals(name, v) for v in numbers]
        return np.select([test == 1 for test in tests], list(numbers.values()), default)


def _names(X: Any) -> list[str] | None:
    if isinstance(X, np.ndarray):
        return list(X.dtype.names) if X.dtype.names else None
    if hasattr(X, "columns"):
        return list(X.columns) if all(isinstance(name, str) for name in X.columns) else None
    return list(X.keys()) if hasattr(X, "keys") and not hasattr(X, "tocsc") else None


def _by_position(X: Any, positions: dict[str, int], n_columns: int) -> tuple[dict[str, Any], int]:
    is_sparse = hasattr(X, "tocsc")
    grid: Any = X.tocsc() if is_sparse else np.asarray(X, object if isinstance(X, list) else None)
    if grid.ndim != 2 or grid.shape[1] != n_columns:
        raise ValueError(
            f"Without names, X must have the {n_columns} columns that the model was trained on, "
            f"but its shape is {grid.shape}. Pass a dict of columns to give only those in COLUMNS."
        )
    cells = {
        name: grid[:, [position]].toarray().ravel() if is_sparse else grid[:, position]
        for name, position in positions.items()
    }
    return cells, grid.shape[0]


def _as_array(column: Any) -> Any:
    # NumPy would turn the NaN in a list of text into the text "nan".
    return np.atleast_1d(np.asarray(column, None if hasattr(column, "dtype") else object))


def _is_gap(cell: Any) -> bool:
    # pandas' NA is the one gap that cannot be compared with itself.
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def _matches(cell: Any, value: str | float) -> bool:
    if _is_gap(cell):
        return False
    if isinstance(value, str):
        return str(cell) == value
    try:
        return bool((float(cell) if isinstance(cell, str) else cell) == value)
    except ValueError:
        return False


def _days(times: Any) -> Any:
    span = times - np.datetime64("1970-01-01") if times.dtype.kind == "M" else times
    return span / np.timedelta64(1, "D")


def _number(cell: Any, name: str, row: int) -> float:
    if _is_gap(cell):
        return np.nan
    try:
        return _read(cell)
    except (TypeError, ValueError):
        raise ValueError(
            f"Column {name!r} is used as a number, but row {row} holds {cell!r}. "
            "Convert it to a number, a date or None."
        ) from None


def _read(cell: Any) -> float:
    cell = getattr(cell, "start_time", cell)  # A pandas period counts from its start.
    if isinstance(cell, datetime.datetime) and cell.tzinfo:
        cell = cell.astimezone(datetime.UTC).replace(tzinfo=None)
    if isinstance(cell, datetime.date | np.datetime64):
        return _days(np.datetime64(cell))
    if isinstance(cell, datetime.timedelta | np.timedelta64):
        return _days(np.timedelta64(cell))
    try:
        return float(cell)
    except ValueError:
        return _read(datetime.datetime.fromisoformat(cell))
