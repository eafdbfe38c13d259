"""Finds a schema's columns in a source, and reads them as numbers."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from evofeat.formula import LARGEST, Leaf, cells, limit
from evofeat.table.inference import kind_of
from evofeat.table.schema import Column, Schema
from evofeat.table.source import ALL_ROWS, BATCH_CELLS, Rows, Source, sparse_block


class Reader:
    """Here a column is given by its name or by its position in the schema."""

    def __init__(self, source: Source, schema: Schema, by_position: bool) -> None:
        self._source = source
        self._schema = schema
        self._places = np.arange(source.n_columns) if by_position else _places(source, schema)
        self._is_small = source.n_rows * source.n_columns <= BATCH_CELLS
        self._numbers: dict[str, np.ndarray] = {}
        self._factorized: dict[str, tuple[np.ndarray, pd.Series]] = {}

    @cached_property
    def _fills(self) -> np.ndarray:
        return np.array([column.fill for column in self._schema.columns])

    @cached_property
    def _is_kind_unchecked(self) -> np.ndarray:
        """The columns in which dates may have taken the place of numbers, or the reverse."""
        kinds = np.array([column.kind for column in self._schema.columns])
        return (kinds == "date") | ((kinds != "category") & ~self._source.is_plain[self._places])

    def _find(self, columns: np.ndarray) -> np.ndarray:
        places = self._places[columns]
        if (absent := columns[places < 0]).size:
            name = self._schema.names[absent[0]]
            raise ValueError(f"The table has no column {name!r}, which the model uses. Add it.")
        for column in columns[self._is_kind_unchecked[columns]]:
            _check_kind(self._source.series(self._places[column]), self._schema.columns[column])
            self._is_kind_unchecked[column] = False
        return places

    def _place(self, name: str) -> np.ndarray:
        return self._find(np.array([self._schema.positions[name]]))

    def is_plain(self, columns: np.ndarray) -> np.ndarray:
        return self._source.is_plain[self._find(columns)]

    def is_sparse(self, columns: np.ndarray) -> np.ndarray:
        return self._source.is_sparse[self._find(columns)]

    def block(self, columns: np.ndarray, rows: Rows) -> np.ndarray:
        return self._source.block(self._find(columns), rows)

    def filled(self, columns: np.ndarray, rows: Rows) -> np.ndarray:
        """Plain columns with gaps filled, and within the range that formulas work in."""
        block = self.block(columns, rows)
        if not block.size or (block.min() >= -LARGEST and block.max() <= LARGEST):
            return block
        self._refuse_infinite(columns[np.isinf(block).any(axis=0)])
        filled = np.where(np.isnan(block), self._fills[columns], block)
        return filled.clip(-LARGEST, LARGEST, out=filled)

    def filled_sparse(self, columns: np.ndarray, rows: Rows) -> sparse.csc_array:
        block = sparse_block(self._source, self._find(columns), rows)
        if (odd := np.flatnonzero(~(np.abs(block.data) <= LARGEST))).size:
            owners = columns[np.searchsorted(block.indptr, odd, side="right") - 1]
            self._refuse_infinite(owners[np.isinf(block.data[odd])])
            block = block.copy()
            values = block.data[odd]
            block.data[odd] = limit(np.where(np.isnan(values), self._fills[owners], values))
        return block

    def _refuse_infinite(self, columns: np.ndarray) -> None:
        if len(columns):
            refuse_infinite(self._source, self._find(columns)[0], self._schema.names[columns[0]])

    def numbers(self, name: str, rows: Rows) -> np.ndarray:
        """One column, with NaN for gaps."""
        if name not in self._numbers:
            place = self._place(name)
            if not self._source.is_plain[place[0]]:
                self._numbers[name] = cells.numbers(self._source.series(place[0]), name)
            elif self._is_small:
                self._numbers[name] = self._plain_numbers(name, ALL_ROWS)
            else:
                # Keeping these would come to a second copy of the table.
                return self._plain_numbers(name, rows)
        return self._numbers[name][rows]

    def _plain_numbers(self, name: str, rows: Rows) -> np.ndarray:
        place = self._place(name)
        values = np.ascontiguousarray(self._source.block(place, rows)[:, 0])
        if np.isinf(values).any():
            refuse_infinite(self._source, place[0], name)
        return values

    def factorized(self, name: str) -> tuple[np.ndarray, pd.Series]:
        """Each row's position among a column's distinct cells, -1 for a gap, and those cells."""
        if name not in self._factorized:
            codes, distinct = pd.factorize(self._source.series(self._place(name)[0]))
            self._factorized[name] = codes, pd.Series(distinct.tolist(), dtype=object)
        return self._factorized[name]

    def codes(self, name: str, rows: Rows) -> np.ndarray:
        return self.factorized(name)[0][rows]

    def leaf(self, leaf: Leaf, rows: Rows) -> np.ndarray:
        column = self._schema[leaf.column]
        if column.kind != "category":
            values = self.numbers(column.name, rows)
            gaps = np.isnan(values)
            if leaf.kind == "missing":
                return gaps.astype(np.float64)
            return np.where(gaps, column.fill, values) if gaps.any() else values
        codes, distinct = self.factorized(column.name)
        if leaf.value is None:
            return (codes[rows] < 0).astype(np.float64)
        return np.append(cells.matches(distinct, leaf.value), 0.0)[codes[rows]]


def refuse_infinite(source: Source, place: int, name: str) -> None:
    """Raise the error that names a column's first infinite value, if it has one."""
    cells.numbers(source.block(np.array([place]))[:, 0], name)


def _check_kind(series: pd.Series, column: Column) -> None:
    """Both would be read without complaint, but 20240131 is not a number of days."""
    kind = kind_of(series)
    if kind == "category" or (kind == "date") == (column.kind == "date") or series.isna().all():
        return
    trained, given = ("numbers", "dates") if kind == "date" else ("dates", "numbers")
    raise ValueError(
        f"Column {column.name!r} held {trained} in training, but holds {given} here. "
        f"Convert it to {trained}."
    )


def _places(source: Source, schema: Schema) -> np.ndarray:
    """Where the source has each of the schema's columns, or -1."""
    places = {name: place for place, name in enumerate(source.names)}
    found = np.array([places.get(name, -1) for name in schema.names])
    lacks_names = not (source.named and schema.named)
    if lacks_names and (found < 0).all() and source.n_columns == len(found):
        return np.arange(source.n_columns)
    return found
