"""Passes a file through a model, and counts what had to be repaired on the way."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evofeat.applying.writers import open_writer
from evofeat.formula import leaves
from evofeat.methods.model import Applied, Model
from evofeat.reading import trained
from evofeat.reading.blocks import BLOCK_CELLS, Block, OpenFile, Request
from evofeat.reading.cells import CellReader
from evofeat.reading.formats import opened
from evofeat.reading.names import listed, shown
from evofeat.reading.options import ReadOptions

_MIN_BLOCK_ROWS = 256


@dataclass
class Outcome:
    """What was read and written."""

    format: str
    n_columns: int
    kinds: dict[str, str]
    """The kind of each column that the model used."""
    passed: list[str]
    added: list[str]
    notes: list[str]
    rows: int = 0
    filled: Counter[str] = field(default_factory=Counter)
    clipped: Counter[str] = field(default_factory=Counter)
    unseen: Counter[str] = field(default_factory=Counter)
    present: Counter[str] = field(default_factory=Counter)
    """For each column, the cells that are no gap."""
    doubts: list[str] = field(default_factory=list)
    """The columns that seem to be written otherwise than in training, each in a sentence."""
    predicted: Counter[object] = field(default_factory=Counter)
    escaped: int = 0
    empty_rows: int = 0
    """The rows with a gap in every column that the model uses, such as a remark below a table."""
    first_empty_row: int | None = None


def apply_to_file(
    model: Model,
    data: str,
    output: str,
    options: ReadOptions,
    *,
    escape: bool = True,
    on_start: Callable[[Outcome], None] = lambda _: None,
) -> Outcome:
    """Write ``data`` with the model's outputs added, or only the columns that a selector chose."""
    if model.selected is not None and not model.selected:
        raise ValueError("This model selected no columns, so there is nothing to write.")
    missing = model.schema.missing
    options = replace(options, missing=(*missing, *options.missing))
    with opened(data, Request(options, streamed=True, expected=model.schema.names)) as source:
        places = trained.find_columns(source, model.schema, model.used_columns)
        selects = model.selected is not None
        passed = sorted(places.values()) if selects else range(len(source.names))
        header = [(source.header or source.names)[place] for place in passed]
        outcome = Outcome(
            source.format,
            len(source.names),
            kinds={name: model.schema[name].kind for name in places},
            passed=header,
            added=[] if selects else _free_names(_output_names(model), source),
            notes=source.notes,
        )
        if missing:
            outcome.notes.append(f"As in training, {listed(map(shown, missing))} means a gap.")
        on_start(outcome)
        names = [*header, *outcome.added]
        with open_writer(output, names, passed, escape, source.stored_types) as writer:
            reader = None
            for block in _small_blocks(source):
                reader = reader or CellReader(source, block, options, model.schema.writings)
                outcome.rows += len(block.rows)
                if selects:
                    writer.write(block, [])
                    continue
                frame = trained.read_frame([block], places, model.schema, reader)
                applied = model.apply(frame)
                _count_gaps(outcome, frame, block.rows)
                _count(outcome, applied, model)
                writer.write(block, _output_columns(applied))
        outcome.escaped = writer.n_escaped
    outcome.doubts = list(_doubts(outcome, model))
    return outcome


def _small_blocks(source: OpenFile) -> Iterator[Block]:
    """A block of a sparse file can be far too large once its zeros are written out."""
    n_rows = max(4 * BLOCK_CELLS // len(source.names), _MIN_BLOCK_ROWS)
    for block in source.blocks:
        if len(block.rows) <= n_rows:
            yield block
            continue
        for start in range(0, len(block.rows), n_rows):
            yield block.take(np.arange(start, min(start + n_rows, len(block.rows))))


def _output_names(model: Model) -> list[str]:
    if model.head is None:
        return model.term_names
    labels = [] if model.classes is None else model.classes.tolist()
    return [*model.term_names, "prediction", *(f"probability_{label}" for label in labels)]


def _free_names(wanted: Sequence[str], source: OpenFile) -> list[str]:
    """Add underscores to the names that the file already has, as after an earlier apply."""
    taken = set(source.names)
    names = []
    for name in wanted:
        candidates = (name + "_" * count for count in itertools.count())
        names.append(next(candidate for candidate in candidates if candidate not in taken))
        taken.add(names[-1])
    if clashes := [(old, new) for old, new in zip(wanted, names, strict=True) if old != new]:
        old, new = map(shown, clashes[0])
        others = " The same goes for the other names that it has." * (len(clashes) > 1)
        source.notes.append(f"The file already has {old}, so the new column is {new}.{others}")
    return names


def _output_columns(applied: Applied) -> list[pa.Array]:
    predictions = [] if applied.predictions is None else [applied.predictions]
    probabilities: Any = [] if applied.probabilities is None else applied.probabilities.T
    return list(map(pa.array, [*applied.values.T, *predictions, *probabilities]))


def _count(outcome: Outcome, applied: Applied, model: Model) -> None:
    written_as = dict(zip(model.term_names, outcome.added, strict=False))
    outcome.filled.update(applied.filled)
    outcome.unseen.update(applied.unseen)
    outcome.clipped.update({written_as[name]: count for name, count in applied.clipped.items()})
    if applied.predictions is not None and model.classes is not None:
        outcome.predicted.update(applied.predictions.tolist())


def _count_gaps(outcome: Outcome, frame: pd.DataFrame, rows: np.ndarray) -> None:
    is_present = frame.notna().to_numpy(bool)
    outcome.present.update(dict(zip(frame, is_present.sum(axis=0).tolist(), strict=True)))
    empty = rows[~is_present.any(axis=1)]
    outcome.empty_rows += len(empty)
    if len(empty) and outcome.first_empty_row is None:
        outcome.first_empty_row = int(empty[0])


def _doubts(outcome: Outcome, model: Model) -> Iterator[str]:
    read = (leaf for term in model.terms for leaf in leaves(term.formula))
    compared = {leaf.column for leaf in read if leaf.kind == "equals"}
    for name, n_unseen in outcome.unseen.items():
        doubt = model.schema.levels(name).doubt_of_unseen(n_unseen, outcome.present[name])
        if doubt and name in compared:
            yield f"Column {shown(name)} {doubt}"
