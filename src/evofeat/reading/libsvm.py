"""libsvm (svmlight) files: a label, then ``index:value`` for each value that is not zero."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

from evofeat.reading import limits, streams
from evofeat.reading.blocks import Block, OpenFile, Request, SparseBlock
from evofeat.reading.names import shown

LABEL = "label"

_FEATURE_NAME = re.compile(r"f(\d{1,6})")

Parsed = tuple[np.ndarray, sparse.csr_matrix, np.ndarray]


def open_libsvm(path: Path, request: Request) -> OpenFile:
    """The column with index 7 is called ``f7``, whether the file counts from 0 or from 1."""
    if not request.streamed:
        streams.check_text_size(path, ":")
    # A column that a model knows may be all zeros here, and so never be mentioned.
    known = [int(found[1]) for name in request.expected if (found := _FEATURE_NAME.fullmatch(name))]
    first, last = min([1, *known]), max([1, *known])
    for _, matrix, _ in _parsed(path, request):
        first, last = matrix.indices.min(initial=first), matrix.indices.max(initial=last)
        limits.check_columns(int(last))
    names = [LABEL, *(f"f{index}" for index in range(first, last + 1))]
    return OpenFile("libsvm", names, _blocks(path, request, first, len(names)), label=LABEL)


def _blocks(path: Path, request: Request, first_index: int, width: int) -> Iterator[Block]:
    for rows, matrix, labels in _parsed(path, request):
        stored = (matrix.data, matrix.indices + (1 - first_index), matrix.indptr)
        values = sparse.csr_array(stored, shape=(len(rows), width))
        yield SparseBlock(rows, values.tocsc(), {0: pa.array(labels)})


def _parsed(path: Path, request: Request) -> Iterator[Parsed]:
    next_row, n_skipped = 1, request.options.skip_rows or 0
    with streams.open_text(path, request.options.encoding) as stream:
        for chunk in streams.chunks(stream):
            lines = io.StringIO(chunk, newline=None).readlines()
            used = {
                row: line
                for row, line in enumerate(lines, start=next_row)
                if row > n_skipped and line.partition("#")[0].strip()
            }
            next_row += len(lines)
            if used:
                yield np.array(list(used)), *_parse(used)


def _parse(lines: dict[int, str]) -> tuple[sparse.csr_matrix, np.ndarray]:
    from sklearn.datasets import load_svmlight_file

    try:
        return load_svmlight_file(io.BytesIO("".join(lines.values()).encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        cause = error
    numbered = list(lines.items())
    if len(numbered) > 1:
        # The library does not say where it failed, so halve the lines until one is left.
        _parse(dict(numbered[: len(numbered) // 2]))
        _parse(dict(numbered[len(numbered) // 2 :]))
    row, line = numbered[0]
    raise ValueError(
        f"Row {row}, {shown(line.strip())}, is not a numeric label followed by index:value pairs "
        f"in rising order ({cause}). Correct it."
    )
