"""The steps from a table to its law."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal

import numpy as np

from evofeat.engine import Control
from evofeat.formula import Formula, operators_in
from evofeat.methods.laws import preparing
from evofeat.methods.laws.constants import finished
from evofeat.methods.laws.problem import Fitted, Problem
from evofeat.methods.laws.search import Effort, Search
from evofeat.methods.laws.vocabulary import Vocabulary
from evofeat.methods.laws.writing import written
from evofeat.methods.losses import FloatArray, Outcome
from evofeat.methods.units import Unit

EFFORTS = {
    "quick": Effort(work=2.5e5, n_additions=8, n_rewrites=3, n_polished=2, patience=0.1),
    "thorough": Effort(work=3.5e6, n_additions=22, n_rewrites=8, n_polished=3, patience=0.8),
}
_SEARCH_ROWS = 2000
_LEAST_ROWS = 8
_FINALISTS = 4


@np.errstate(all="ignore")
def find_law(
    values: FloatArray,
    leaves: Sequence[Formula],
    outcome: Outcome,
    *,
    functions: Collection[str],
    max_size: int,
    control: Control,
    rng: np.random.Generator,
    units: Sequence[Unit | None] | None = None,
    effort: Literal["quick", "thorough"] = "quick",
) -> list[Formula]:
    """The likeliest law, and then any shorter rivals. Whether it is good enough is not judged.

    ``values`` is rows × ``leaves``, with NaN in blank cells. Each formula is meant to be a model's
    only term. For numbers it is the law of the mean itself, whatever the link of the loss; for
    classes it is a score on which each has a range of its own.
    """
    rows = preparing.some_rows(outcome, np.flatnonzero(outcome.weights > 0), _SEARCH_ROWS, rng)
    kept = preparing.useful_columns(values[rows].T, outcome.take(rows))
    is_usable = np.isfinite(values[:, kept]).all(axis=1) & (outcome.weights > 0)
    rows = preparing.some_rows(outcome, np.flatnonzero(is_usable), _SEARCH_ROWS, rng)
    columns, outcome = values[np.ix_(rows, kept)].T, outcome.take(rows)
    n_values = len(np.unique(outcome.y))
    has_many_classes = not outcome.is_numeric and n_values > preparing.MOST_CLASSES
    if len(rows) < _LEAST_ROWS or not len(kept) or n_values < 2 or has_many_classes:
        return []

    scales = preparing.typical_sizes(columns)
    order = None if outcome.is_numeric else preparing.class_order(columns, outcome.y)
    positive = frozenset(np.flatnonzero((columns > 0).all(axis=1)).tolist())
    problem = preparing.problem_of(columns / scales[:, None], outcome, order, positive)
    own_units = [units[i] if units else None for i in kept]
    vocabulary = Vocabulary([leaves[i] for i in kept], scales, own_units, functions)
    found = Search(problem, vocabulary, EFFORTS[effort], rng).run(control)

    scores = dict(_finalists(problem, vocabulary, found, max_size))
    laws: list[Formula] = []
    for law in sorted(scores, key=scores.__getitem__):
        if not laws or law.size < laws[-1].size:
            laws.append(law)
    return laws


def _finalists(
    problem: Problem, vocabulary: Vocabulary, found: list[Fitted], max_size: int
) -> Iterator[tuple[Formula, float]]:
    room = _FINALISTS
    for fitted in [own for own in found if 0 < own.cost <= 2 * max_size][: 5 * _FINALISTS]:
        try:
            result = finished(problem, fitted, vocabulary.scales)
        except ArithmeticError:
            continue
        if result is None:
            continue
        law = written(result[0], vocabulary)
        if law.size <= max_size and operators_in(law) <= set(vocabulary.operators):
            yield law, problem.score(result[1], (law.size + fitted.cost) / 2)
            if not (room := room - 1):
                return
