"""Find a formula's columns, by name, in whatever kind of table it is called on."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evofeat.cells import arrays
from evofeat.cells.containers import Container, container_of
from evofeat.formula.arithmetic import Values
from evofeat.formula.postfix import Leaf


def leaf_reader(X: Any, names: Sequence[str]) -> tuple[int, Callable[[Leaf], Values]]:
    """The number of rows, and a function from a leaf to its values."""
    if isinstance(X, np.ndarray) and X.dtype.names:
        X = {name: X[name] for name in X.dtype.names}
    container = container_of(_as_frame(X, names) if isinstance(X, Mapping) else X)
    places = _places(container, names)
    distinct_cells = functools.cache(lambda n: arrays.distinct_cells(container.cells(places[n])))

    def read(leaf: Leaf) -> Values:
        if leaf.kind == "number":
            return arrays.numbers(container.cells(places[leaf.column]), leaf.column)
        codes, distinct = distinct_cells(leaf.column)
        found = codes < 0 if leaf.value is None else arrays.matches(distinct, leaf.value)[codes]
        return found.astype(np.float64)

    return container.n_rows, read


def _as_frame(X: Mapping[str, Any], names: Sequence[str]) -> pd.DataFrame:
    _check_present(names, X)
    columns = {name: X[name] if np.ndim(X[name]) else [X[name]] for name in names or X}
    if len(lengths := {len(cells) for cells in columns.values()}) > 1:
        raise ValueError(f"The columns must have one length, but have {sorted(lengths)} rows.")
    # As arrays, since series would be aligned by their indexes.
    return pd.DataFrame({name: pd.Series(cells).array for name, cells in columns.items()})


def _places(container: Container, names: Sequence[str]) -> dict[str, int]:
    labels = container.labels
    # With any name that is not text, the columns go by position.
    named = container.named and all(isinstance(label, str) for label in labels)
    present = labels if named else [f"x{place}" for place in range(container.n_columns)]
    places = {name: place for place, name in enumerate(present)}
    if not named and (absent := [name for name in names if name not in places]):
        raise ValueError(
            f"The formula uses column {absent[0]!r}, but the table's {len(present)} columns have "
            "no names, so they are called x0, x1 and so on. Pass a table that has this column."
        )
    _check_present(names, places)
    for name in names if len(places) < len(present) else ():
        if (count := present.count(name)) > 1:
            raise ValueError(f"The table has {count} columns named {name!r}. Rename them.")
    return places


def _check_present(needed: Sequence[str], present: Mapping[str, Any]) -> None:
    if absent := [name for name in needed if name not in present]:
        listed = ", ".join(map(repr, absent[:10])) + (", ..." if len(absent) > 10 else "")
        raise ValueError(f"The table lacks columns that the formula uses: {listed}. Add them.")
