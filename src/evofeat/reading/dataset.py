"""Reads a whole file as features, a target, and the columns that have other roles."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evofeat.cells.levels import Levels
from evofeat.cells.words import tidy
from evofeat.cells.writing import Writing
from evofeat.reading import limits, trained
from evofeat.reading.blocks import Block, OpenFile, Request, TextBlock
from evofeat.reading.cells import CellReader, Cells, rows_of
from evofeat.reading.contents import Dataset
from evofeat.reading.formats import opened
from evofeat.reading.frame import build_frame
from evofeat.reading.inferred import Inference
from evofeat.reading.names import Names, listed, shown
from evofeat.reading.options import ReadOptions, Roles
from evofeat.table import Table

_RAN_TOGETHER = "If the columns ran together, pass --separator."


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
        by_flag = _places_by_flag(source, names, roles, needs_target)
        target, group, weight, time = map(
            by_flag.get, ["--target", "--group", "--weight", "--time"]
        )
        ignored = set(names.find_all(roles.ignore, "--ignore")) - {target, group, weight}
        asked = set(names.find_all(roles.categorical, "--categorical"))
        declared, kept = source.categorical | asked, set(names.find_all(roles.keep, "--keep"))
        if nested := source.nested - ignored - kept - asked:
            titles = listed(source.names[place] for place in sorted(nested))
            source.notes.append(f"Set aside: {titles} (lists, records or raw bytes).")
        left_out = {target, group, weight, *ignored, *nested}
        places = {name: n for n, name in enumerate(source.names) if n not in left_out}
        if not places:
            raise ValueError(
                f"No column is left to work with among {listed(map(shown, source.names))}. "
                + ("Ignore fewer." if ignored else _RAN_TOGETHER)
            )

        blocks = _all_blocks(source)
        reader = CellReader(source, blocks[0], options, training={})
        y, task = None, "classification"
        unlabelled: tuple[int, ...] = ()
        if target is not None:
            labelling = Inference(source, blocks, reader)
            labels, task = _outcome(labelling, target, roles.task, target in declared)
            y, blocks, unlabelled = _labelled(labels.rename(source.names[target]), blocks, task)
            source.notes += labelling.notes

        inference = Inference(source, blocks, reader)
        categorical = tuple(name for name, place in places.items() if place in declared)
        keep = tuple(name for name, place in places.items() if place in kept)

        def read_other(name: str) -> Any:
            place = places[name]
            return inference.category(place) if place in declared else inference.feature(place)

        X = build_frame(blocks, places, places.keys() - set(categorical), read_other, reader)
        writings = dict.fromkeys(places, reader.writing) | inference.writings
        remarks = inference.all_notes()
        return Dataset(
            name=data,
            format=source.format,
            X=X,
            y=y,
            task=task,
            groups=_in_role(source, inference, group, "group"),
            weights=_in_role(source, inference, weight, "weight"),
            times=_in_role(source, inference, time, "time"),
            schema=Table.learn(X, categorical, keep).schema.written(writings),
            categorical=categorical,
            keep=keep,
            ignored=tuple(source.names[place] for place in sorted(ignored)),
            file_columns=tuple(source.names),
            unlabelled_rows=unlabelled,
            remarks=(*source.notes, *remarks),
        )


def read_like(data: str, training: Dataset, options: ReadOptions | None = None) -> Dataset:
    """Read a test file into the columns, kinds and labels of ``training``."""
    options, schema = options or ReadOptions(), training.schema
    with opened(data, Request(options, expected=training.file_columns)) as source:
        is_as_wide = len(source.names) == len(training.file_columns)
        if source.header is None and is_as_wide and not source.label:
            source.names = list(training.file_columns)
        names = Names(source.names)
        needed = [
            c.name for c in schema.columns if not c.set_aside or names.named(c.name) is not None
        ]
        places = trained.find_columns(source, schema, needed)
        blocks = _all_blocks(source)
        reader = CellReader(source, blocks[0], options, schema.writings)
        y = None
        unlabelled: tuple[int, ...] = ()
        if training.y is not None:
            target = names.find(str(training.y.name), "--target")
            if training.task == "regression":
                labels = Inference(source, blocks, reader).numbers(target)
            else:
                labels = _known_labels(training.y, blocks, target, reader)
            y, blocks, unlabelled = _labelled(labels.rename(training.y.name), blocks, training.task)
            y = y.astype(training.y.dtype)
        weight = None if training.weights is None else names.named(str(training.weights.name))
        X = trained.read_frame(blocks, places, schema, reader)
        return replace(
            training,
            name=data,
            format=source.format,
            X=X.infer_objects().reindex(columns=list(schema.names)),
            y=y,
            groups=None,
            weights=_in_role(source, Inference(source, blocks, reader), weight, "weight"),
            times=None,
            file_columns=tuple(source.names),
            unlabelled_rows=unlabelled,
            remarks=tuple(source.notes),
        )


def _places_by_flag(
    source: OpenFile, names: Names, roles: Roles, needs_target: bool
) -> dict[str, int]:
    given = {"--group": roles.group, "--weight": roles.weight, "--time": roles.time}
    found = {"--target": _target(source, names, roles.target, needs_target)}
    found |= {flag: names.find(text, flag) for flag, text in given.items() if text is not None}
    places: dict[str, int] = {}
    for flag, place in found.items():
        if place in source.nested:
            raise ValueError(f"{flag} names a column of lists, records or raw bytes. Flatten it.")
        for other in places:
            if places[other] == place and (other, flag) != ("--group", "--time"):
                raise ValueError(f"{flag} and {other} name the same column. Choose another.")
        places |= {} if place is None else {flag: place}
    return places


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


def _outcome(inference: Inference, place: int, task: str, declared: bool) -> tuple[pd.Series, str]:
    if task == "regression" or (
        task == "auto" and not declared and inference.holds_measurements(place)
    ):
        return inference.numbers(place), "regression"
    return inference.category(place) if declared else inference.label(place), "classification"


def _labelled(
    labels: pd.Series, blocks: Sequence[Block], task: str
) -> tuple[pd.Series, list[Block], tuple[int, ...]]:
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
    if task == "classification" and y.dtype.kind == "f" and (y % 1 == 0).all():
        y = y.astype(np.int64)
    return y, kept, tuple(rows_of(blocks)[~has_label].tolist())


def _known_labels(
    known: pd.Series, blocks: Sequence[Block], place: int, reader: CellReader
) -> pd.Series:
    cells, classes = Cells.of(str(known.name), place, blocks), known.unique().tolist()
    labels = trained.as_known(cells, Levels(classes, Writing(literal=True)), reader)
    is_new = labels.notna() & ~labels.isin(classes)
    unfit = np.zeros(len(labels), dtype=bool)
    if known.dtype.kind in "if":
        labels[is_new] = reader.numbers(cells).values[cells.codes][is_new]
        unfit = is_new & (labels.astype(float) % 1 != 0)
    else:
        labels[is_new] = labels[is_new].map(tidy)
    if unfit.any() or is_new.sum() == labels.count() > 0:
        position = int(np.argmax(unfit if unfit.any() else is_new))
        raise ValueError(
            f"Row {cells.rows[position]} has the label "
            f"{shown(cells.texts[cells.codes[position]])}, but the training labels are "
            f"{listed(map(shown, sorted(classes)))}. Spell them alike."
        )
    return labels


def _in_role(
    source: OpenFile, inference: Inference, place: int | None, role: str
) -> pd.Series | None:
    """The rows' groups, weights or times, of which none may be missing."""
    if place is None:
        return None
    read = {"group": inference.category, "weight": inference.numbers, "time": inference.feature}
    values, name = pd.Series(read[role](place), name=source.names[place]), source.names[place]
    if role == "time" and values.dtype.kind not in "fM":
        fault, unfit = "no number or date", values.notna()
    elif role == "weight" and (values < 0).any():
        fault, unfit = "a negative weight", values < 0
    else:
        fault, unfit = f"no {role}", values.isna()
    if unfit.any():
        row = inference.rows[np.argmax(unfit)]
        raise ValueError(f"Row {row} has {fault} in {shown(name)}. Give every row a {role}.")
    return values
