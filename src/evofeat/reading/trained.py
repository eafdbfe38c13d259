"""Reads a file's columns as the kinds that they had in training, whatever these cells show."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evofeat.cells.levels import UNSEEN, Levels
from evofeat.cells.words import LOOSE_TRUTHS, match_key
from evofeat.reading.blocks import Block, OpenFile
from evofeat.reading.cells import CellReader, Cells, trusted
from evofeat.reading.frame import build_frame
from evofeat.reading.names import Names, listed, shown
from evofeat.table import Column, Schema

_NUMBERED = re.compile(r"column_\d+")


def find_columns(source: OpenFile, schema: Schema, needed: Sequence[str]) -> dict[str, int]:
    """Where the file has each needed column: by name, or by position if one side has no names."""
    found = {} if _is_renumbered(source, schema) else _by_name(source, schema, needed)
    absent = [name for name in needed if name not in found]
    if not absent:
        return found
    lacks_names = not schema.named or source.header is None
    if lacks_names and not found:
        others = [place for place, name in enumerate(source.names) if name != source.label]
        if len(others) == len(schema.names):
            source.notes.append("Matched the columns by position, as there are no names to go by.")
            return {name: others[schema.positions[name]] for name in needed}
        side = "file has no header" if schema.named else "model was fitted without column names"
        raise ValueError(
            f"The {side}, so the columns can only be matched by position, but there are "
            f"{len(others):,} here and there were {len(schema.names):,} in training. Give just "
            f"those, or a header with the names {listed(map(shown, needed))}."
        )
    spare = Names([name for name in source.names if name not in schema.positions])
    remedy = (spare.suggestion(absent[0]) or "Add it.") if len(absent) == 1 else "Add them."
    raise ValueError(
        f"The file lacks {listed(map(shown, absent), 12)}, which the model needs. {remedy}"
    )


def _is_renumbered(source: OpenFile, schema: Schema) -> bool:
    """Whether a file without a header has lost a column, so that column_3 is now another one.

    New rows often lack the label, and the label need not have been the last column.
    """
    is_numbered = all(_NUMBERED.fullmatch(name) for name in schema.names)
    return source.header is None and is_numbered and schema.names[-1] not in source.names


def _by_name(source: OpenFile, schema: Schema, needed: Sequence[str]) -> dict[str, int]:
    names = Names(source.names)
    found, respelt = {}, []
    for name in needed:
        if (place := names.named(name)) is None:
            continue
        spelling = source.names[place]
        # A near match is no match if it is the very name of another training column.
        if spelling == name or spelling not in schema.positions:
            found[name] = place
            respelt += [f"{shown(spelling)} as {shown(name)}"] * (spelling != name)
    if respelt:
        source.notes.append(f"Took {listed(respelt, 3)}.")
    return found


def read_frame(
    blocks: Sequence[Block], places: dict[str, int], schema: Schema, reader: CellReader
) -> pd.DataFrame:
    def read_other(name: str) -> Any:
        return _read_column(schema[name], places[name], blocks, reader)

    if not places:
        # A model that found nothing reads no column, but a table must have one.
        n_rows = sum(len(block.rows) for block in blocks)
        return pd.DataFrame({schema.names[0]: np.zeros(n_rows)})
    numbers = {name for name in places if schema[name].kind == "number"}
    return build_frame(blocks, places, numbers, read_other, reader)


def _read_column(column: Column, place: int, blocks: Sequence[Block], reader: CellReader) -> Any:
    if column.kind == "category":
        return as_known(Cells.of(column.name, place, blocks), column.levels(), reader)
    stored = reader.stored(column.name, place, blocks)
    if stored is not None and (stored.dtype.kind == "M") == (column.kind == "date"):
        return stored
    cells = Cells.of(column.name, place, blocks)
    reading = reader.dates(cells) if column.kind == "date" else reader.numbers(cells)
    reader.note_once(column.name, reading.note)
    if column.kind == "boolean":
        for code in np.flatnonzero(reading.is_stray):
            reading.values[code] = LOOSE_TRUTHS.get(match_key(cells.texts[code]), np.nan)
            reading.is_stray[code] = np.isnan(reading.values[code])
    return trusted(cells, reading)


def as_known(cells: Cells, levels: Levels, reader: CellReader) -> pd.Series:
    """Each cell as the known value that it spells, as a gap, or else as it stands."""
    mark = reader.numbers(cells).writing.decimal or "." if levels.are_codes else None
    writing = levels.writing._replace(missing=reader.options.missing, decimal=mark)
    found = map(Levels(levels.known, writing).find_text, cells.texts)
    values = [
        text if level is UNSEEN else level for text, level in zip(cells.texts, found, strict=True)
    ]
    return pd.Series(np.array(values, dtype=object)[cells.codes], dtype=object)
