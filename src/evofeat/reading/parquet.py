"""Parquet files, whose columns come with their types."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from evofeat.reading import limits
from evofeat.reading.blocks import BLOCK_CELLS, Block, OpenFile, Request, TypedBlock
from evofeat.reading.names import check_distinct

_MIN_BLOCK_ROWS = 256
_PANDAS_INDEX = "__index_level_"
_BUFFER_BYTES = 1 << 16


def open_parquet(path: Path, request: Request) -> OpenFile:
    try:
        # Without these settings whole row groups are read ahead, and memory grows with the file.
        file = pq.ParquetFile(path, pre_buffer=False, buffer_size=_BUFFER_BYTES)
    except (pa.ArrowException, OSError) as error:
        raise _damaged(error) from None
    fields = [field for field in file.schema_arrow if not field.name.startswith(_PANDAS_INDEX)]
    names = [field.name for field in fields]
    check_distinct(names)
    limits.check_columns(len(names))
    if not request.streamed:
        details = file.metadata
        n_bytes = sum(details.row_group(n).total_byte_size for n in range(details.num_row_groups))
        n_rows = details.num_rows
        limits.check_size(n_rows=n_rows, n_cells=n_rows * len(names), n_bytes=n_bytes)
    declared = frozenset(n for n, field in enumerate(fields) if pa.types.is_dictionary(field.type))
    return OpenFile(
        "Parquet", names, _blocks(file, names), names, categorical=declared, decimal="."
    )


def _blocks(file: pq.ParquetFile, names: list[str]) -> Iterator[Block]:
    n_rows = max(BLOCK_CELLS // max(len(names), 1), _MIN_BLOCK_ROWS)
    first_row = 1
    try:
        with file:
            for batch in file.iter_batches(n_rows, use_threads=False):
                if len(batch):
                    yield TypedBlock(first_row + np.arange(len(batch)), batch.select(names))
                first_row += len(batch)
    except MemoryError:
        raise
    except (pa.ArrowException, OSError) as error:
        raise _damaged(error) from None


def _damaged(error: Exception) -> ValueError:
    return ValueError(f"This Parquet file is damaged or cut short ({error}). Export it again.")
