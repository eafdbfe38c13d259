"""Merges the runs' tables of visited feature sets into one ranking."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evofeat.engine.program import Program
from evofeat.engine.task import Result, VisitedSubsets

MAX_SUBSETS_PER_RUN = 1 << 20


class Subset(NamedTuple):
    """A feature set, with the best program found on exactly those columns."""

    columns: tuple[int, ...]
    fitness: float
    program: Program


def merge_subsets(results: Sequence[Result], limit: int | None = None) -> list[Subset]:
    """The ``limit`` best sets of all the runs, best first; between equals, the earlier run's."""
    return _best_of_each("key", results, limit)


def best_of_each_size(results: Sequence[Result]) -> list[Subset]:
    """The best set of each size that any run visited, smallest first."""
    return sorted(_best_of_each("n_columns", results, None), key=lambda s: len(s.columns))


def _best_of_each(field: str, results: Sequence[Result], limit: int | None) -> list[Subset]:
    tables = [result.subsets for result in results if result.subsets is not None]
    if not tables:
        return []
    entries = np.concatenate([table.entries for table in tables])
    by_score = np.argsort(-entries["score"], kind="stable")
    _, firsts = np.unique(entries[field][by_score], return_index=True)
    winners = by_score[np.sort(firsts)][:limit]
    runs = np.searchsorted(np.cumsum([len(table.entries) for table in tables]), winners, "right")
    return [_subset(tables[run], entries[i]) for run, i in zip(runs, winners, strict=True)]


def _subset(table: VisitedSubsets, entry: np.void) -> Subset:
    program = table.graph[int(entry["node"])]
    leaves = [token for token in program if isinstance(token, int)]
    columns = tuple(sorted(set(table.leaf_columns[leaves].tolist())))
    return Subset(columns, float(entry["score"]), program)
