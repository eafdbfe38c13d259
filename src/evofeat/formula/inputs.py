"""Find a formula's columns, by name, in whatever kind of table it is called on."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

_POSITIONAL_NAME = re.compile(r"x(0|[1-9][0-9]{0,17})")

Lookup = Callable[[str], Any]


def open_columns(X: Any, names: Sequence[str]) -> tuple[int, Lookup]:
    """The number of rows, and a function from a column's name to its cells."""
    if isinstance(X, Mapping):
        return _open_mapping(X, names)
    if hasattr(X, "column_names"):  # An Arrow table, whose `columns` are the cells.
        _check_names(names, X.column_names)
        return X.shape[0], lambda name: X[name].to_pandas()
    if hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
        _check_names(names, list(X.columns))
        return X.shape[0], X.__getitem__
    if isinstance(X, np.ndarray) and X.dtype.names:
        return _open_mapping({name: X[name] for name in X.dtype.names}, names)
    return _open_by_position(X, names)


def _open_mapping(X: Mapping[str, Any], names: Sequence[str]) -> tuple[int, Lookup]:
    _check_names(names, list(X))
    columns = {name: X[name] if np.ndim(X[name]) else [X[name]] for name in names or X}
    lengths = {len(cells) for cells in columns.values()}
    if len(lengths) > 1:
        raise ValueError(f"The columns must have one length, but have {sorted(lengths)} rows.")
    return max(lengths, default=0), columns.__getitem__


def _open_by_position(X: Any, names: Sequence[str]) -> tuple[int, Lookup]:
    if not (isinstance(X, pd.DataFrame) or sparse.issparse(X)):
        X = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if X.ndim != 2:
        raise ValueError(
            f"A formula takes a table of rows and columns, but this has {X.ndim} dimensions. "
            "For a single row, use [row], or dict(row) if it has names."
        )
    n_rows, n_columns = X.shape
    for name in names:
        if not _POSITIONAL_NAME.fullmatch(name) or int(name[1:]) >= n_columns:
            raise ValueError(
                f"The formula uses column {name!r}, but the table's {n_columns} columns have no "
                "names, so they are called x0, x1 and so on. Pass a table that has this column."
            )
    if sparse.issparse(X):
        by_column = X.tocsc()
        return n_rows, lambda name: by_column[:, [int(name[1:])]].toarray().ravel()
    grid = X.iloc if isinstance(X, pd.DataFrame) else X
    return n_rows, lambda name: grid[:, int(name[1:])]


def _check_names(needed: Sequence[str], present: list[str]) -> None:
    counts = Counter(present)
    if absent := [name for name in needed if not counts[name]]:
        listed = ", ".join(map(repr, absent[:10])) + (", ..." if len(absent) > 10 else "")
        raise ValueError(f"The table lacks columns that the formula uses: {listed}. Add them.")
    for name in needed:
        if counts[name] > 1:
            raise ValueError(f"The table has {counts[name]} columns named {name!r}. Rename them.")
