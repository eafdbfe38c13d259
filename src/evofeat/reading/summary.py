"""Says what was read: rows, classes, kinds of column, and what was left out."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from evofeat.reading.names import counted, listed, shown

if TYPE_CHECKING:
    from evofeat.reading.dataset import Dataset

MAX_REMARKS = 12

_KINDS = {"number": "numeric", "category": "categorical", "boolean": "true/false", "date": "date"}


def facts(data: Dataset) -> dict[str, Any]:
    kinds: Counter[str] = Counter(
        column.kind for column in data.schema.columns if not column.set_aside
    )
    return {
        "source": data.name,
        "rows": len(data.X),
        "unlabelled_rows": len(data.unlabelled_rows),
        "target": None if data.y is None else data.y.name,
        "classes": [{"label": label, "rows": rows} for label, rows in _classes(data)],
        "columns": {kind: kinds[kind] for kind in _KINDS},
        "set_aside": [aside._asdict() for aside in data.schema.set_aside],
        "ignored": list(data.ignored),
        "notes": list(data.remarks),
    }


def lines(data: Dataset) -> list[str]:
    n_rows = len(data.X) + len(data.unlabelled_rows)
    size = f"{counted(n_rows, 'row')} and {counted(len(data.file_columns), 'column')}"
    form = "" if data.format == "sample" else f" ({data.format})"
    told = [f"Read {size} from {data.name}{form}.", *data.remarks[:MAX_REMARKS]]
    if len(data.remarks) > MAX_REMARKS:
        told.append(f"--json lists {counted(len(data.remarks) - MAX_REMARKS, 'more such note')}.")
    if rows := data.unlabelled_rows:
        told.append(
            f"Left out {counted(len(rows), 'row')} without a label "
            f"({'row' if len(rows) == 1 else 'rows'} {listed(rows)}), which leaves {len(data.X):,}."
        )
    if data.y is not None:
        classes = _classes(data)
        sizes = listed((f"{label} ({rows:,})" for label, rows in classes), 10)
        told.append(
            f"Target {shown(data.y.name)} has {counted(len(classes), 'class', 'classes')}: {sizes}."
        )
    if data.groups is not None:
        told.append(f"{shown(data.groups.name)} makes {counted(data.groups.nunique(), 'group')}.")
    return [*told, *_column_lines(data)]


def by_kind(kinds: Iterable[str]) -> str:
    counts = Counter(kinds)
    return ", ".join(f"{counts[kind]:,} {word}" for kind, word in _KINDS.items() if counts[kind])


def _classes(data: Dataset) -> list[tuple[Any, int]]:
    if data.y is None:
        return []
    counts = data.y.value_counts().sort_index()
    return list(zip(counts.index.tolist(), counts.tolist(), strict=True))


def _column_lines(data: Dataset) -> list[str]:
    used = [column for column in data.schema.columns if not column.set_aside]
    kinds = by_kind(column.kind for column in used)
    gaps = [column.name for column in used if column.has_gaps]
    told = [f"Columns in use: {kinds or 'none'}." + f" Gaps in {listed(gaps)}." * bool(gaps)]
    by_reason = defaultdict(list)
    for name, reason in data.schema.set_aside:
        by_reason[reason].append(name)
    if by_reason:
        asides = "; ".join(f"{listed(names)} ({reason})" for reason, names in by_reason.items())
        told.append(f"Set aside: {asides}. --keep uses a column anyway.")
    if data.ignored:
        told.append(f"Ignored: {listed(data.ignored)}.")
    return told
