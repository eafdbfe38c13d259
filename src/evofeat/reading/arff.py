"""Weka's ARFF files, dense and sparse.

SciPy's reader takes neither strings nor sparse rows, and liac-arff takes no dates.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

from evofeat.reading import streams
from evofeat.reading.arff_header import VALUE, Attribute, read_attributes, split_cells
from evofeat.reading.blocks import BLOCK_CELLS, Block, OpenFile, Request, SparseBlock, TextBlock
from evofeat.reading.names import check_distinct, counted, shown

_ENTRY = re.compile(rf"""\s*(\d{{1,9}})\s+((?:{VALUE})|[^,}}'"]++)\s*([,}}])""")
_WEIGHT = re.compile(r",\s*\{[^{}]*\}$")

Line = tuple[int, str]


def open_arff(path: Path, request: Request) -> OpenFile:
    if not request.streamed:
        streams.check_text_size(path, ",")
    lines = _lines(path, request)
    attributes = read_attributes(lines)
    names = [attribute.name for attribute in attributes]
    check_distinct(names)
    numeric = frozenset(n for n, attribute in enumerate(attributes) if attribute.is_number)
    nominal = frozenset(n for n, attribute in enumerate(attributes) if attribute.values) - numeric
    blocks = _blocks(lines, attributes)
    return OpenFile("ARFF", names, blocks, names, categorical=nominal, numeric=numeric, decimal=".")


def _lines(path: Path, request: Request) -> Iterator[Line]:
    with streams.open_text(path, request.options.encoding) as stream:
        numbered = enumerate(map(str.strip, streams.lines(stream)), start=1)
        for row, line in itertools.islice(numbered, request.options.skip_rows, None):
            if line and not line.startswith("%"):
                yield row, line


def _blocks(lines: Iterator[Line], attributes: Sequence[Attribute]) -> Iterator[Block]:
    build = None
    batch: list[Line] = []
    n_cells = 0
    n_textual = sum(not attribute.is_number for attribute in attributes)
    for row, line in lines:
        if _WEIGHT.search(line):
            raise ValueError(f"Row {row} ends in an instance weight. Remove the weights first.")
        build = build or (_sparse_block if line.startswith("{") else _dense_block)
        batch.append((row, line))
        n_cells += len(attributes) if build is _dense_block else n_textual + line.count(",") + 1
        if n_cells >= BLOCK_CELLS:
            yield build(batch, attributes)
            batch, n_cells = [], 0
    if build and batch:
        yield build(batch, attributes)


def _dense_block(lines: Sequence[Line], attributes: Sequence[Attribute]) -> Block:
    cells: list[str] = []
    omitted = dict(enumerate(attribute.omitted for attribute in attributes))
    for row, line in lines:
        cells += (omitted | _entries(row, line, attributes)).values()
    rows = np.array([row for row, _ in lines])
    return TextBlock(rows, pa.array(cells, pa.string()), len(attributes))


def _sparse_block(lines: Sequence[Line], attributes: Sequence[Attribute]) -> Block:
    texts = {n: [a.omitted] * len(lines) for n, a in enumerate(attributes) if not a.is_number}
    values, positions, places = [], [], []
    for position, (row, line) in enumerate(lines):
        for place, text in _entries(row, line, attributes).items():
            if place in texts:
                texts[place][position] = text
            elif value := _number(text, row, attributes[place]):
                values.append(value)
                positions.append(position)
                places.append(place)
    matrix = sparse.csc_array((values, (positions, places)), (len(lines), len(attributes)), float)
    others = {place: pa.array(cells, pa.string()) for place, cells in texts.items()}
    return SparseBlock(np.array([row for row, _ in lines]), matrix, others)


def _number(text: str, row: int, attribute: Attribute) -> float:
    try:
        return float(text or "nan")
    except ValueError:
        raise ValueError(
            f"Row {row} has {shown(text)} in {shown(attribute.name)}, a column of numbers. "
            "Correct it, or write ? for a missing value."
        ) from None


def _entries(row: int, line: str, attributes: Sequence[Attribute]) -> dict[int, str]:
    """The cells that a row of either kind spells out, by position."""
    if line.startswith("{"):
        cells = _sparse_cells(row, line, len(attributes))
    else:
        dense = split_cells(line, row)
        if len(dense) == 1 < len(attributes):
            dense = re.findall(rf"{VALUE}|\S+", line)  # Weka also takes tabs and spaces
        if len(dense) != len(attributes) and dense[len(attributes) :] != [""]:
            raise ValueError(
                f"Row {row} has {counted(len(dense), 'value')} where {len(attributes):,} "
                "attributes are declared. Complete the row, and quote any value with a comma in it."
            )
        cells = dict(enumerate(dense[: len(attributes)]))
    return {place: attributes[place].read(cell, row) for place, cell in cells.items()}


def _sparse_cells(row: int, line: str, width: int) -> dict[int, str]:
    cells: dict[int, str] = {}
    if line[1:].lstrip().startswith("}"):
        return cells
    position = 1
    while (entry := _ENTRY.match(line, position)) and int(entry[1]) < width:
        cells[int(entry[1])] = entry[2].strip()
        if entry[3] == "}":
            return cells
        position = entry.end()
    raise ValueError(
        f"Row {row} should go on with an index from 0 to {width - 1:,} and a value, but has "
        f"{shown(line[position:])}. Correct it."
    )
