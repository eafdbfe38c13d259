"""What was read from a file, and the account of it: rows, classes, columns, what was left out."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from evofeat.reading.blocks import Piece
from evofeat.reading.names import Names, counted, listed, shown
from evofeat.table import Schema

MAX_REMARKS = 12

_KINDS = {"number": "numeric", "category": "categorical", "boolean": "true/false", "date": "date"}


@dataclass(frozen=True)
class Dataset:
    name: str
    format: str
    X: pd.DataFrame
    y: pd.Series | None
    task: str
    groups: pd.Series | None
    weights: pd.Series | None
    times: pd.Series | None
    schema: Schema
    categorical: tuple[str, ...]
    """The columns declared to be categories, for ``categorical_features``."""
    keep: tuple[str, ...]
    """The columns to use whatever they look like, for ``never_set_aside``."""
    ignored: tuple[str, ...]
    file_columns: tuple[str, ...]
    unlabelled_rows: tuple[int, ...]
    remarks: tuple[str, ...]
    """What had to be decided about the file."""
    pieces: tuple[Piece, ...] = ()
    """The whole table, if the rest is only a sample of it."""

    @property
    def n_rows_in_file(self) -> int:
        return sum(piece.n_rows for piece in self.pieces) or len(self.X) + len(self.unlabelled_rows)

    def find(self, text: str, flag: str) -> str:
        """The feature that a user gives by name, or by its position in the file."""
        name = self.file_columns[Names(self.file_columns).find(text, flag)]
        if name not in self.schema.positions:
            raise ValueError(
                f"{flag} names {shown(name)}, which is the target, the group or ignored."
            )
        return name

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What was read, as plain data."""
        kinds: Counter[str] = Counter(
            column.kind for column in self.schema.columns if not column.set_aside
        )
        return {
            "source": self.name,
            "rows": len(self.X),
            "sampled_from": self.n_rows_in_file if self.pieces else None,
            "unlabelled_rows": len(self.unlabelled_rows),
            "target": None if self.y is None else self.y.name,
            "task": self.task,
            "classes": [{"label": label, "rows": rows} for label, rows in self._classes()],
            "columns": {kind: kinds[kind] for kind in _KINDS},
            "set_aside": [aside._asdict() for aside in self.schema.set_aside],
            "ignored": list(self.ignored),
            "notes": list(self.remarks),
        }

    @cached_property
    def notes(self) -> list[str]:
        """What was read, in plain lines."""
        size = (
            f"{counted(self.n_rows_in_file, 'row')} and {counted(len(self.file_columns), 'column')}"
        )
        form = "" if self.format == "sample" else f" ({self.format})"
        told = [f"Read {size} from {self.name}{form}.", *self.remarks[:MAX_REMARKS]]
        if len(self.remarks) > MAX_REMARKS:
            told.append(
                f"--json lists {counted(len(self.remarks) - MAX_REMARKS, 'more such note')}."
            )
        if self.pieces:
            told.append(
                f"The model is fitted on all of them. What follows, the scores and the report are "
                f"from a sample of {len(self.X):,}."
            )
        elif rows := self.unlabelled_rows:
            which = f"{'row' if len(rows) == 1 else 'rows'} {listed(rows)}"
            told.append(
                f"Left out {counted(len(rows), 'row')} without a label ({which}), "
                f"which leaves {len(self.X):,}."
            )
        if self.y is not None:
            told.append(f"Target {shown(self.y.name)} {self._of_target(self.y)}.")
        if self.groups is not None:
            told.append(
                f"{shown(self.groups.name)} makes {counted(self.groups.nunique(), 'group')}."
            )
        return [*told, *self._column_lines()]

    def _of_target(self, y: pd.Series) -> str:
        if self.task == "regression":
            return f"is a number, from {y.min():,.10g} to {y.max():,.10g}"
        classes = self._classes()
        sizes = listed((f"{label} ({rows:,})" for label, rows in classes), 10)
        return f"has {counted(len(classes), 'class', 'classes')}: {sizes}"

    def _classes(self) -> list[tuple[Any, int]]:
        if self.y is None or self.task == "regression":
            return []
        counts = self.y.value_counts().sort_index()
        return list(zip(counts.index.tolist(), counts.tolist(), strict=True))

    def _column_lines(self) -> list[str]:
        used = [column for column in self.schema.columns if not column.set_aside]
        kinds = by_kind(column.kind for column in used)
        gaps = [column.name for column in used if column.has_gaps]
        told = [f"Columns in use: {kinds or 'none'}." + f" Gaps in {listed(gaps)}." * bool(gaps)]
        by_reason = defaultdict(list)
        for name, reason in self.schema.set_aside:
            by_reason[reason].append(name)
        if by_reason:
            asides = "; ".join(f"{listed(names)} ({reason})" for reason, names in by_reason.items())
            told.append(f"Set aside: {asides}. --keep uses a column anyway.")
        if self.ignored:
            told.append(f"Ignored: {listed(self.ignored)}.")
        return told


def by_kind(kinds: Iterable[str]) -> str:
    counts = Counter(kinds)
    return ", ".join(f"{counts[kind]:,} {word}" for kind, word in _KINDS.items() if counts[kind])
