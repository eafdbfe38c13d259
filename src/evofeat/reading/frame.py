"""Gathers typed columns into a frame, taking plain numbers many columns at a time."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from evofeat.cells.arrays import without_codes
from evofeat.cells.writing import Writing
from evofeat.reading.blocks import Block, SparseBlock, TextBlock, as_mask
from evofeat.reading.numbers import plain_numbers
from evofeat.reading.texts import finite, rows_of

MAX_DENSIFIED_CELLS = 20_000_000
"""A sparse file smaller than this is quicker to work with as a dense table."""
_COMMON_GAPS = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null")


def build_frame(
    blocks: Sequence[Block],
    places: dict[str, int],
    maybe_numbers: Collection[str],
    read_other: Callable[[str], Any],
    writing: Writing,
) -> pd.DataFrame:
    """The columns at ``places``. Those that are not plain numbers come from ``read_other``."""
    candidates = {name: place for name, place in places.items() if name in maybe_numbers}
    read = {TextBlock: _text_numbers, SparseBlock: _sparse_numbers}.get(type(blocks[0]))
    numbers = read(blocks, candidates, writing) if read and candidates else pd.DataFrame()
    others = pd.DataFrame({name: read_other(name) for name in places if name not in numbers})
    return numbers if others.empty else pd.concat([numbers, others], axis=1)[list(places)]


def _text_numbers(blocks: Sequence[Any], places: dict[str, int], writing: Writing) -> pd.DataFrame:
    """Those of the columns that hold nothing but plain numbers and common gaps."""
    wanted, gaps = list(places.values()), pa.array([*_COMMON_GAPS, *writing.missing])
    values = np.empty((len(rows_of(blocks)), len(wanted)), order="F")
    is_plain = np.ones(len(wanted), dtype=bool)
    start = 0
    for block in blocks:
        cells = block.cells if wanted == list(range(block.width)) else block.texts(wanted)
        cells = pc.ascii_trim_whitespace(cells)
        part = plain_numbers(cells, writing.decimal or ".").reshape(-1, len(wanted))
        if not (is_read := np.isfinite(part)).all():
            is_plain &= (is_read | as_mask(pc.is_in(cells, gaps)).reshape(part.shape)).all(axis=0)
        values[start : start + len(part)] = without_codes(part, writing)
        start += len(part)
    names = [name for name, plain in zip(places, is_plain, strict=True) if plain]
    return pd.DataFrame(values if is_plain.all() else values[:, is_plain], None, names, copy=False)


def _sparse_numbers(
    blocks: Sequence[Any], places: dict[str, int], writing: Writing
) -> pd.DataFrame:
    names = [name for name, place in places.items() if place not in blocks[0].others]
    matrix = sparse.vstack([block.matrix for block in blocks], format="csc")
    matrix = matrix[:, [places[name] for name in names]]
    matrix.data = without_codes(matrix.data, Writing(writing.missing))
    if (infinite := np.flatnonzero(np.isinf(matrix.data))).size:
        column = int(np.searchsorted(matrix.indptr, infinite[0], side="right")) - 1
        finite(matrix[:, [column]].toarray()[:, 0], names[column], rows_of(blocks))
    if matrix.shape[0] * matrix.shape[1] <= max(MAX_DENSIFIED_CELLS, 3 * matrix.nnz):
        return pd.DataFrame(matrix.toarray(order="F"), columns=names, copy=False)
    # DataFrame.sparse.from_spmatrix would take the omitted values of floats to be gaps.
    columns = (pd.arrays.SparseArray.from_spmatrix(matrix[:, n : n + 1]) for n in range(len(names)))
    return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)
