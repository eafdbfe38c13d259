"""The largest tables that are read. Each is checked before memory is spent on it."""

MAX_COLUMNS = 200_000
MAX_LINE = 16_000_000
"""Characters in one line of text."""

# These bound what is held in memory at once, so they do not apply to a streamed file.
MAX_ROWS = 20_000_000
MAX_CELLS = 200_000_000
"""Only the stored values of a sparse file count."""
MAX_BYTES = 2_000_000_000
"""Of text, once it is decompressed."""

MAX_WORKBOOK_BYTES = 1_000_000_000
MAX_SHEET_CELLS = 30_000_000

LONG_ROWS, LONG_CELLS = 200_000, 20_000_000
"""A Parquet folder with more of both is not loaded, but read in pieces."""

_FIT_ON_A_SAMPLE = (
    "Fit on a sample of it, or with --method formulas on a folder of Parquet files; evofeat apply "
    "takes a file of any length."
)


def is_long(n_rows: int, n_columns: int) -> bool:
    return n_rows > LONG_ROWS and n_rows * n_columns > LONG_CELLS


def check_columns(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise ValueError(
            f"The table has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Drop some first."
        )


def check_size(*, n_rows: int = 0, n_cells: int = 0, n_bytes: int = 0) -> None:
    for size, limit, unit in [
        (n_rows, MAX_ROWS, "rows"),
        (n_cells, MAX_CELLS, "cells"),
        (n_bytes, MAX_BYTES, "bytes of text"),
    ]:
        if size > limit:
            raise ValueError(f"The table is over the limit of {limit:,} {unit}. {_FIT_ON_A_SAMPLE}")


def check_line(length: int) -> None:
    if length > MAX_LINE:
        raise ValueError(
            f"A line is over the limit of {MAX_LINE:,} characters. "
            "Check that this is a table, with one row to a line."
        )
