"""The steps from a table to a list of terms with their weights."""

from typing import NamedTuple

import numpy as np

from evofeat.methods.base import FloatArray, Problem
from evofeat.methods.model import Term
from evofeat.methods.stagewise.sampling import search_sample
from evofeat.methods.stagewise.search import Options, Search
from evofeat.methods.stagewise.stage import Stage
from evofeat.methods.stagewise.tuning import T
from evofeat.methods.stagewise.vocabulary import Vocabulary


class Construction(NamedTuple):
    terms: list[Term]
    contributions: FloatArray
    weights: FloatArray
    intercepts: FloatArray


def construct(problem: Problem, options: Options, *, beside_columns: bool) -> Construction:
    rows, labels = search_sample(problem)
    vocabulary = Vocabulary(problem.table, rows, labels, options.functions, options.max_size)
    search = Search(problem, vocabulary, options)
    free = []
    if beside_columns:
        columns = [
            vocabulary.candidate((leaf,), np.inf) for leaf in range(min(100, vocabulary.n_plain))
        ]
        free = [column.z for column in columns if column]
        keep = [i for i, each in enumerate(search.members) if each.formula.size > 1]
        search.members = [search.members[i] for i in keep]
        search.z, search.prices = search.z[keep], search.prices[keep]
    stage = first = Stage.first(labels, free, T.ridge, problem.control)
    if search.members:
        stage = search.grow(first)
    losses = [stage.with_terms(stage.terms[:n]).fit.loss for n in range(len(stage.terms) + 1)]
    coefficients = stage.fit.coefficients
    weights = coefficients[:, len(stage.given) :] / [term.spread for term in stage.terms]
    weights = np.array([[float(f"{w:.4g}") for w in row] for row in weights])
    intercepts = coefficients[:, 0] - weights @ [term.mean for term in stage.terms]
    contributions = -np.diff(losses) / labels.weights.sum()
    return Construction([t.term for t in stage.terms], contributions, weights, intercepts.round(4))
