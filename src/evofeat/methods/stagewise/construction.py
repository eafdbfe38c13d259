"""The steps from a table to a list of terms with their weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evofeat.methods.base import FloatArray, Problem
from evofeat.methods.model import Term
from evofeat.methods.stagewise.candidates import Candidate, rounded
from evofeat.methods.stagewise.condensing import condensed
from evofeat.methods.stagewise.confirmation import Confirmed, confirm
from evofeat.methods.stagewise.evolution import Evolution
from evofeat.methods.stagewise.gate import convincing_term
from evofeat.methods.stagewise.law import LAW_RIDGE, find_law
from evofeat.methods.stagewise.options import Options
from evofeat.methods.stagewise.sampling import search_sample
from evofeat.methods.stagewise.search import Search
from evofeat.methods.stagewise.stage import Stage
from evofeat.methods.stagewise.vocabulary import Vocabulary

MAX_FREE_COLUMNS = 100
_GAIN_TO_WIDEN = 3.0


class Construction(NamedTuple):
    terms: list[Term]
    contributions: FloatArray
    weights: FloatArray
    """Scores by terms, in the units of the formulas."""
    intercepts: FloatArray


def construct(problem: Problem, options: Options, *, beside_columns: bool) -> Construction:
    """Find the terms of a logistic model which, if ``beside_columns``, also has the columns."""
    rows, labels = search_sample(problem)
    vocabulary = Vocabulary(problem.table, rows, labels, options)
    search = Search(Evolution(problem, vocabulary, options))
    blank = Stage.first(labels, problem.control)
    opening = convincing_term(search, blank)

    free: list[Candidate] = []
    if opening and beside_columns:
        leaves = range(min(MAX_FREE_COLUMNS, len(vocabulary.leaves)))
        free = [column for leaf in leaves if (column := vocabulary.candidate((leaf,), np.inf))]
        search.pool.drop_lone_leaves()
    start = Stage.first(labels, problem.control, [column.z for column in free])
    stage = _best_model(search, start, opening) if opening else start

    found = Confirmed(list(stage.terms), stage.fit.coefficients)
    if rows is not None:
        found = confirm(problem, stage, free, search.choices.strict_prices())
    order, contributions = _by_contribution(start, found.terms, stage.ridge)
    terms = [found.terms[i] for i in order]
    own = found.coefficients[:, 1 + len(free) :][:, order]
    weights, intercepts = _in_printed_units(terms, own, found.coefficients[:, 0])
    return Construction([term.term for term in terms], contributions, weights, intercepts)


def _best_model(search: Search, start: Stage, opening: Candidate) -> Stage:
    stage = search.grow(start)
    if not stage.terms and not start.n_free:
        stage = start.with_terms([opening])
    if law := find_law(search, stage):
        return _from_law(search, start, law)
    stage = _with_tails(search, stage)
    return condensed(search, stage)


def _with_tails(search: Search, stage: Stage) -> Stage:
    """Widen a term's clipping to its whole range where the signal lies in the tails."""
    for term in stage.terms:
        whole = search.vocabulary.candidate(term.program, np.inf)
        if not whole or whole.term == term.term or search.control.expired:
            continue
        if stage.gains(whole.z[None], stage.ridge * term.formula.size) > _GAIN_TO_WIDEN:
            widened = stage.with_terms([whole if other is term else other for other in stage.terms])
            if widened.fit.penalised_loss < stage.fit.penalised_loss - _GAIN_TO_WIDEN:
                stage = widened
    return stage


def _from_law(search: Search, start: Stage, law: Candidate) -> Stage:
    if not start.n_free:
        return start.with_terms([law], LAW_RIDGE)
    if law.formula.size == 1:
        return start
    stage, options = start.with_terms([law]), search.options
    if start.labels.n_classes == 2 or options.max_formulas == 1:
        return stage
    # The next model's own penalty would blur a narrow class in the middle of the law's range.
    middle = [name for name in ("abs", "sqrt") if name in options.functions]
    search.pool.add((name, *law.program) for name in middle)
    return search.add_best(stage, search.choices.strict_prices()) or stage


def _by_contribution(
    stage: Stage, terms: Sequence[Candidate], ridge: float
) -> tuple[list[int], FloatArray]:
    """Rebuild the model, most useful term first, noting the fall in mean log loss at each step."""
    waiting, order, losses = list(range(len(terms))), [], [stage.fit.loss]
    while waiting:
        z = np.array([terms[i].z for i in waiting])
        order.append(waiting.pop(int(stage.gains(z, 1.0).argmax())))
        stage = stage.with_terms([terms[i] for i in order], ridge)
        losses.append(min(stage.fit.loss, losses[-1]))
    return order, np.abs(np.diff(losses)) / stage.labels.weights.sum()


def _in_printed_units(
    terms: Sequence[Candidate], coefficients: FloatArray, intercepts: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Undo the standardising. The intercepts take up what rounding the weights moves."""
    weights = np.zeros_like(coefficients)
    for (score, i), coefficient in np.ndenumerate(coefficients):
        # Four digits at most, and none that moves the score by under a thousandth.
        spread = terms[i].spread
        weights[score, i] = rounded(coefficient / spread, max(abs(coefficient), 3) / spread, 4)
    intercepts = intercepts - weights @ [term.mean for term in terms]
    return weights, intercepts.round(3) + 0.0
