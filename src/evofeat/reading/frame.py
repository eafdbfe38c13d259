"""Gathers typed columns into a frame, taking plain numbers many columns at a time."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from evofeat.reading.blocks import Block, SparseBlock, TextBlock
from evofeat.reading.cells import CellReader, check_finite, rows_of
from evofeat.reading.numbers import plain_columns, without_codes

MAX_DENSIFIED_CELLS = 20_000_000
"""A sparse file smaller than this is quicker to work with as a dense table."""


def build_frame(
    blocks: Sequence[Block],
    places: dict[str, int],
    maybe_numbers: Collection[str],
    read_other: Callable[[str], Any],
    reader: CellReader,
) -> pd.DataFrame:
    """The columns at ``places``. Those that are not plain numbers come from ``read_other``."""
    candidates = {name: place for name, place in places.items() if name in maybe_numbers}
    if candidates and isinstance(blocks[0], TextBlock):
        numbers = _text_numbers(blocks, candidates, reader)
    elif candidates and isinstance(blocks[0], SparseBlock):
        numbers = _sparse_numbers(blocks, candidates, reader)
    else:
        numbers = pd.DataFrame(index=range(sum(len(block.rows) for block in blocks)))
    done = set(numbers.columns)
    others = {name: read_other(name) for name in places if name not in done}
    if not others:
        return numbers
    return pd.concat([numbers, pd.DataFrame(others)], axis=1)[list(places)]


def _text_numbers(
    blocks: Sequence[Any], places: dict[str, int], reader: CellReader
) -> pd.DataFrame:
    wanted = list(places.values())
    values = np.empty((sum(len(block.rows) for block in blocks), len(wanted)), order="F")
    is_plain = np.ones(len(wanted), dtype=bool)
    start = 0
    for block in blocks:
        if wanted != list(range(block.width)):
            block = TextBlock(block.rows, block.texts(wanted), len(wanted))
        part, plain_here = plain_columns(block, reader.mark, reader.options.missing)
        values[start : start + len(part)] = part
        is_plain &= plain_here
        start += len(part)
    names = [name for name, plain in zip(places, is_plain, strict=True) if plain]
    return pd.DataFrame(
        values if is_plain.all() else values[:, is_plain], columns=names, copy=False
    )


def _sparse_numbers(
    blocks: Sequence[Any], places: dict[str, int], reader: CellReader
) -> pd.DataFrame:
    stored = {name: place for name, place in places.items() if place not in blocks[0].others}
    matrix = sparse.vstack([block.matrix for block in blocks], format="csc")[
        :, list(stored.values())
    ]
    matrix.data = without_codes(matrix.data, reader.options.missing)
    if (infinite := np.flatnonzero(np.isinf(matrix.data))).size:
        column = int(np.searchsorted(matrix.indptr, infinite[0], side="right")) - 1
        check_finite(list(stored)[column], rows_of(blocks), matrix[:, [column]].toarray()[:, 0])
    if matrix.shape[0] * matrix.shape[1] <= max(MAX_DENSIFIED_CELLS, 3 * matrix.nnz):
        return pd.DataFrame(matrix.toarray(order="F"), columns=list(stored), copy=False)
    # DataFrame.sparse.from_spmatrix would take the omitted values of floats to be gaps.
    columns = {
        name: pd.arrays.SparseArray.from_spmatrix(matrix[:, position : position + 1])
        for position, name in enumerate(stored)
    }
    return pd.DataFrame(columns, copy=False)
