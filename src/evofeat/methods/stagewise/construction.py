"""The steps from a table to a list of terms with their weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evofeat.methods.base import FloatArray, Problem
from evofeat.methods.model import Term
from evofeat.methods.stagewise.candidates import Candidate
from evofeat.methods.stagewise.confirmation import Confirmed, confirm
from evofeat.methods.stagewise.gate import first_term
from evofeat.methods.stagewise.law import LAW_RIDGE, find_law
from evofeat.methods.stagewise.options import Options
from evofeat.methods.stagewise.prices import Prices
from evofeat.methods.stagewise.sampling import search_sample
from evofeat.methods.stagewise.search import Search
from evofeat.methods.stagewise.stage import Stage
from evofeat.methods.stagewise.tuning import T
from evofeat.methods.stagewise.vocabulary import Vocabulary

MAX_FREE_COLUMNS = 100
_WEIGHT_DIGITS = 4


class Construction(NamedTuple):
    terms: list[Term]
    contributions: FloatArray
    weights: FloatArray
    """Scores by terms, in the units of the formulas."""
    intercepts: FloatArray


def construct(problem: Problem, options: Options, *, beside_columns: bool) -> Construction:
    """Find the terms of a logistic model which, if ``beside_columns``, also has the columns."""
    rows, labels = search_sample(problem)
    vocabulary = Vocabulary(problem.table, rows, labels, options.functions, options.max_size)
    search = Search(problem, vocabulary, options, min_size=1)
    blank = start = Stage.first(labels, problem.control)
    free: list[Candidate] = []
    if beside_columns:
        leaves = range(min(MAX_FREE_COLUMNS, len(vocabulary.leaves)))
        free = [column for leaf in leaves if (column := vocabulary.candidate((leaf,), np.inf))]
        start = Stage.first(labels, problem.control, [column.z for column in free])

    stage = start
    if opening := first_term(search, start if T.gate_free else blank):
        if beside_columns:
            search.pool.drop_lone_leaves()
        stage = search.grow(start)
        if not stage.terms and not beside_columns:
            stage = start.with_terms([opening])
        if T.polish:
            stage = search.polish(stage)
        if T.unclip:
            stage = _with_tails(search, stage)
        if T.law and (law := find_law(search, stage)):
            stage = _from_law(search, start, law)

    found = Confirmed(list(stage.terms), stage.fit.coefficients)
    if rows is not None:
        found = confirm(
            problem, stage, free, Prices(vocabulary, len(options.functions), len(problem.y))
        )
    order, contributions = _by_contribution(start, found.terms)
    terms = [found.terms[i] for i in order]
    own = found.coefficients[:, 1 + len(free) :][:, order]
    weights, intercepts = _in_printed_units(
        terms, own, found.coefficients[:, 0], stage.ridge == LAW_RIDGE
    )
    return Construction([term.term for term in terms], contributions, weights, intercepts)


def _with_tails(search: Search, stage: Stage) -> Stage:
    """Widen a term's clipping to its whole range where the signal lies in the tails."""
    for term in stage.terms:
        whole = search.vocabulary.candidate(term.program, np.inf)
        if not whole or whole.term == term.term or search.control.expired:
            continue
        needed = 2 + 2 * search.prices.per_node
        if stage.gains(whole.z[None], stage.ridge_of(term.formula.size)) > needed:
            widened = stage.with_terms([whole if other is term else other for other in stage.terms])
            if search.cost(widened) < search.cost(stage) - needed:
                stage = widened
    return stage


def _from_law(search: Search, start: Stage, law: Candidate) -> Stage:
    if not start.n_free:
        return start.with_terms([law], LAW_RIDGE)
    if law.formula.size == 1:
        return start
    stage = start.with_terms([law])
    # The next model's own penalty would blur a narrow class in the middle of the law's range.
    fold = (
        search.vocabulary.candidate(("abs", *law.program))
        if "abs" in search.options.functions
        else None
    )
    has_room = search.options.max_formulas > 1 and law.formula.size < search.options.max_size
    if fold and has_room and start.labels.n_classes > 2 and fold.formula.size > law.formula.size:
        return min(stage, stage.with_terms([law, fold]), key=search.cost)
    return stage


def _by_contribution(stage: Stage, terms: Sequence[Candidate]) -> tuple[list[int], FloatArray]:
    """Rebuild the model, most useful term first, noting the fall in mean log loss at each step."""
    waiting, order, losses = list(range(len(terms))), [], [stage.fit.loss]
    while waiting:
        z = np.array([terms[i].z for i in waiting])
        order.append(waiting.pop(int(stage.gains(z, np.ones(1)).argmax())))
        stage = stage.with_terms([terms[i] for i in order])
        losses.append(min(stage.fit.loss, losses[-1]))
    return order, np.abs(np.diff(losses)) / stage.labels.weights.sum()


def _in_printed_units(
    terms: Sequence[Candidate], coefficients: FloatArray, intercepts: FloatArray, is_law: bool
) -> tuple[FloatArray, FloatArray]:
    """Undo the standardising. The intercepts take up what rounding the weights moves."""
    weights = coefficients / [term.spread for term in terms]
    digits = 2 * _WEIGHT_DIGITS if is_law else _WEIGHT_DIGITS
    weights = np.array([[float(f"{weight:.{digits}g}") for weight in row] for row in weights])
    intercepts = intercepts - weights @ [term.mean for term in terms]
    return weights, intercepts.round(3) + 0.0
