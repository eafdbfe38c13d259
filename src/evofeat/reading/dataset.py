"""A whole file as features, labels and groups, with an account of what was read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evofeat.reading import limits, summary, trained
from evofeat.reading.cells import CellReader, Cells
from evofeat.reading.formats import opened
from evofeat.reading.frame import build_frame
from evofeat.reading.inferred import Inference
from evofeat.reading.names import Names, listed, shown
from evofeat.reading.options import Notation, ReadOptions, Roles
from evofeat.reading.source import Block, OpenFile, Request, TextBlock
from evofeat.table import Schema, Table

_RAN_TOGETHER = "If the columns ran together, pass --separator."


@dataclass(frozen=True)
class Dataset:
    name: str
    format: str
    X: pd.DataFrame
    y: pd.Series | None
    groups: pd.Series | None
    schema: Schema
    categorical: tuple[str, ...]
    """The columns declared to be categories, for ``categorical_features``."""
    keep: tuple[str, ...]
    """The columns to use whatever they look like, for ``never_set_aside``."""
    ignored: tuple[str, ...]
    file_columns: tuple[str, ...]
    unlabelled_rows: tuple[int, ...]
    notation: Notation
    remarks: tuple[str, ...]
    """What had to be decided about the file."""

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What was read, as plain data."""
        return summary.facts(self)

    @cached_property
    def notes(self) -> list[str]:
        """What was read, in plain lines."""
        return summary.lines(self)

    def find(self, text: str, flag: str) -> str:
        """The feature that a user gives by name, or by its position in the file."""
        name = self.file_columns[Names(self.file_columns).find(text, flag)]
        if name not in self.schema.positions:
            raise ValueError(
                f"{flag} names {shown(name)}, which is the target, the group or ignored."
            )
        return name


def read_dataset(
    data: str,
    roles: Roles | None = None,
    options: ReadOptions | None = None,
    *,
    needs_target: bool = True,
) -> Dataset:
    """Read a file, or ``sample:NAME``, leaving out the rows that have no label."""
    roles, options = roles or Roles(), options or ReadOptions()
    with opened(data, Request(options)) as source:
        names = Names(source.names)
        target = _target(source, names, roles.target, needs_target)
        group = None if roles.group is None else names.find(roles.group, "--group")
        if group is not None and group == target:
            raise ValueError("--group and --target name the same column. Choose another group.")
        ignored = set(names.find_all(roles.ignore, "--ignore")) - {target, group}
        declared = source.categorical | set(names.find_all(roles.categorical, "--categorical"))
        kept = set(names.find_all(roles.keep, "--keep"))
        left_out = {target, group, *ignored}
        places = {name: n for n, name in enumerate(source.names) if n not in left_out}
        if not places:
            raise ValueError(
                f"No column is left to work with among {listed(map(shown, source.names))}. "
                + ("Ignore fewer." if ignored else _RAN_TOGETHER)
            )

        blocks = _all_blocks(source)
        reader = CellReader(source, blocks[0], options, Notation())
        y, unlabelled = None, np.array([], dtype=int)
        if target is not None:
            labelling = Inference(source, blocks, reader)
            labels = labelling.category(target) if target in declared else labelling.label(target)
            y, blocks, unlabelled = _labelled(labels.rename(source.names[target]), blocks)
            source.notes += labelling.notes

        inference = Inference(source, blocks, reader)
        categorical = tuple(name for name, place in places.items() if place in declared)
        keep = tuple(name for name, place in places.items() if place in kept)

        def read_other(name: str) -> Any:
            place = places[name]
            return inference.category(place) if place in declared else inference.feature(place)

        X = build_frame(blocks, places, places.keys() - set(categorical), read_other, reader)
        groups = None if group is None else _groups(inference, group, source.names[group])
        return Dataset(
            name=data,
            format=source.format,
            X=X,
            y=y,
            groups=groups,
            schema=Table.learn(X, categorical, keep).schema,
            categorical=categorical,
            keep=keep,
            ignored=tuple(source.names[place] for place in sorted(ignored)),
            file_columns=tuple(source.names),
            unlabelled_rows=tuple(unlabelled.tolist()),
            notation=reader.notation,
            remarks=(*source.notes, *inference.all_notes()),
        )


def read_like(data: str, training: Dataset, options: ReadOptions | None = None) -> Dataset:
    """Read a test file into the columns, kinds and labels of ``training``."""
    options, schema = options or ReadOptions(), training.schema
    with opened(data, Request(options, expected=training.file_columns)) as source:
        if (
            source.header is None
            and len(source.names) == len(training.file_columns)
            and not source.label
        ):
            source.names = list(training.file_columns)
        names = Names(source.names)
        needed = [
            c.name for c in schema.columns if not c.set_aside or names.named(c.name) is not None
        ]
        places = trained.find_columns(source, schema, needed)
        blocks = _all_blocks(source)
        reader = CellReader(source, blocks[0], options, training.notation)
        y, unlabelled = None, np.array([], dtype=int)
        if training.y is not None:
            target = names.find(str(training.y.name), "--target")
            labels = _known_labels(training.y, blocks, target, reader)
            y, blocks, unlabelled = _labelled(labels, blocks)
            y = y.astype(training.y.dtype)
        X = trained.read_frame(blocks, places, schema, reader)
        return replace(
            training,
            name=data,
            format=source.format,
            X=X.infer_objects().reindex(columns=list(schema.names)),
            y=y,
            groups=None,
            file_columns=tuple(source.names),
            unlabelled_rows=tuple(unlabelled.tolist()),
            remarks=tuple(source.notes),
        )


def _target(source: OpenFile, names: Names, given: str | None, needed: bool) -> int | None:
    if given is not None:
        try:
            return names.find(given, "--target")
        except ValueError as error:
            # A name is often missing because the header or the sheet was not the one expected.
            hints = [*source.notes, *[_RAN_TOGETHER] * (len(source.names) == 1)]
            raise ValueError(" ".join([str(error), *hints])) from None
    if source.label is not None:
        return names.named(source.label)
    if needed:
        raise ValueError(
            "Say which column is the label: --target with its name, its position, first or last. "
            f"The columns are {listed(map(shown, source.names[:-1]), 10)}"
            f"{', and last ' * (len(source.names) > 1)}{shown(source.names[-1])}."
        )
    return None


def _all_blocks(source: OpenFile) -> list[Block]:
    blocks, n_cells = [], 0
    for block in source.blocks:
        blocks.append(block)
        n_cells += len(block.cells) if isinstance(block, TextBlock) else 0
        limits.check_size(n_cells=n_cells)
    if not blocks:
        raise ValueError("The table has a header but no rows.")
    return blocks


def _labelled(
    labels: pd.Series, blocks: Sequence[Block]
) -> tuple[pd.Series, list[Block], np.ndarray]:
    """The labels that are there, the blocks cut down to their rows, and the other rows' numbers."""
    has_label = labels.notna().to_numpy()
    if not has_label.any():
        raise ValueError(f"The target {shown(labels.name)} is empty in every row. Choose another.")
    masks = np.split(has_label, np.cumsum([len(block.rows) for block in blocks])[:-1])
    kept = [
        block if mask.all() else block.take(np.flatnonzero(mask))
        for block, mask in zip(blocks, masks, strict=True)
        if mask.any()
    ]
    y = labels[has_label].reset_index(drop=True)
    if y.dtype.kind == "f" and (y % 1 == 0).all():
        y = y.astype(np.int64)
    return y, kept, np.concatenate([block.rows for block in blocks])[~has_label]


def _known_labels(
    known: pd.Series, blocks: Sequence[Block], place: int, reader: CellReader
) -> pd.Series:
    rows = np.concatenate([block.rows for block in blocks])
    cells = Cells.of(str(known.name), rows, [block.column(place) for block in blocks])
    classes = known.unique().tolist()
    labels = trained.as_known(cells, classes, reader).rename(known.name)
    is_new = labels.notna() & ~labels.isin(classes)
    is_numeric = known.dtype.kind in "if"
    unfit = is_new & labels.map(
        lambda label: is_numeric and (isinstance(label, str) or label % 1 > 0)
    )
    if unfit.any() or is_new.sum() == labels.count() > 0:
        position = int(np.argmax(unfit if unfit.any() else is_new))
        raise ValueError(
            f"Row {rows[position]} has the label {shown(cells.texts[cells.codes[position]])}, but "
            f"the training labels are {listed(map(shown, sorted(classes)))}. Spell them alike."
        )
    return labels


def _groups(inference: Inference, place: int, name: str) -> pd.Series:
    groups = inference.category(place).rename(name)
    if groups.hasnans:
        row = inference.rows[np.argmax(groups.isna())]
        raise ValueError(f"Row {row} has no group in {shown(name)}. Give every row one.")
    return groups
