"""Tries each kind of column with the learner, on rows that its search did not see."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from evofeat.arrays import FloatArray, IntArray
from evofeat.fitting.losses import Outcome
from evofeat.fitting.problem import Problem
from evofeat.fitting.sampling import fair_sample
from evofeat.fitting.screening import shortlist
from evofeat.formula import Formula
from evofeat.search.for_trees.learners import (
    MAX_LEVELS,
    PATIENT,
    QUICK,
    Learner,
    boosting_losses,
    small_tree,
    tree_losses,
)
from evofeat.search.for_trees.proposals import KINDS, Proposals
from evofeat.search.options import Options

# Those with a model's score come last: it helps a booster of few rounds more than a patient one.
BUNDLES = (
    *[(), ("quantities", "directions"), ("quantities",), ("directions",)],
    *[("quantities", "directions", "groups"), ("groups",), KINDS, ("scores",)],
)
_N_FOLDS = 3
_MAX_ROWS = 9_000
_MIN_ROWS = 60
_MAX_COLUMNS = 300
# With this many held-out rows, another fold seldom changes the choice.
_ENOUGH_ROWS = 1_200
# The standard errors by which new columns must lower the loss.
_MARGIN = 1.75
# The share of a booster's loss that each kind must surely save. A score has seen the outcomes of
# the booster's rows, and groups repeat a category: below this, they often cost another booster.
_PRICES = {"quantities": 0.01, "directions": 0.01, "groups": 0.1, "scores": 0.1}


class _Fold(NamedTuple):
    seen: IntArray
    new: IntArray
    proposals: Proposals


def columns_for(learner: str, problem: Problem, options: Options) -> tuple[list[Formula], float]:
    """The formulas, the user's own first; and how far the others lowered the mean held-out loss."""
    rows, _ = fair_sample(problem.outcome, _MAX_ROWS, problem.rng)
    if not options.search or len(rows) < _MIN_ROWS:
        return list(options.formulas), 0.0
    sample = _part(problem, rows)
    columns, n_categories = _columns(sample, options.formulas, codes=learner == "boosting")
    outcome = sample.outcome.standardised()
    booster = partial(boosting_losses, n_categories=n_categories)

    def losses(judge: Learner, fold: _Fold, formulas: Sequence[Formula]) -> FloatArray:
        X, (seen, new, _) = np.column_stack([columns, *map(sample.table.values, formulas)]), fold
        with threadpool_limits(1, "openmp"):
            return judge(X[seen], outcome.take(seen), X[new], outcome.take(new))

    judge: Learner = tree_losses if learner == "tree" else partial(booster, pace=QUICK)
    folds, by_bundle = [], []
    for seen, new in problem.control.in_time(_folds(outcome, problem.rng), at_least=1):
        folds.append(fold := _Fold(seen, new, Proposals(_part(sample, seen), options)))
        offers = [tuple(fold.proposals.of(kinds)) for kinds in BUNDLES]
        measured = {offer: losses(judge, fold, offer) for offer in dict.fromkeys(offers)}
        by_bundle.append([measured[offer] for offer in offers])
    falls = _falls(np.hstack(by_bundle))
    is_boosting = learner == "boosting"
    prices = is_boosting * np.array([max(map(_PRICES.__getitem__, x), default=0) for x in BUNDLES])
    best = _best_bundle(falls, prices)
    kinds, fall = BUNDLES[best], float(falls[best].mean())
    if kinds and is_boosting:
        judge = partial(booster, pace=PATIENT)
        pairs = [
            [losses(judge, fold, offer) for offer in ((), fold.proposals.of(kinds))]
            for fold in problem.control.in_time(folds, at_least=1)
        ]
        patient = _falls(np.hstack(pairs))[1]
        both = (patient + falls[best, : len(patient)]) / 2
        is_safe = min(_surely(both), patient.mean()) > prices[best]
        kinds, fall = (kinds, float(both.mean())) if is_safe else ((), 0.0)
    sources = [Proposals(problem, options), *(fold.proposals for fold in folds)]
    found = [each for each in _of_every_kind(kinds, sources) if each not in options.formulas]
    if learner == "tree" and found:
        X = np.column_stack([columns, *map(sample.table.values, found)])
        uses = small_tree(X, outcome).feature_importances_[-len(found) :]
        found = [found[n] for n in np.argsort(-uses, kind="stable") if uses[n] > 0]
    return [*options.formulas, *found][: options.max_formulas], fall


def _of_every_kind(kinds: Sequence[str], sources: Sequence[Proposals]) -> list[Formula]:
    """Each from the first source that has any, since only the whole bundle was seen to help."""
    offers = (next(filter(None, (own.of([kind]) for own in sources)), []) for kind in kinds)
    return list(dict.fromkeys(each for offer in offers for each in offer))


def _falls(losses: FloatArray) -> FloatArray:
    """Bundles by rows, as shares of the mean loss with the first bundle, which is empty."""
    return (losses[0] - losses) / max(losses[0].mean(), 1e-300)


def _best_bundle(falls: FloatArray, prices: FloatArray) -> int:
    """The first that is sure to be worth its price, and within a standard error of the best."""
    profits = _surely(falls) - prices
    lags = falls[profits.argmax()] - falls
    return int(np.argmax((profits > 0) & (lags.mean(axis=1) <= _standard_errors(lags))))


def _surely(falls: FloatArray) -> FloatArray:
    return falls.mean(axis=-1) - _MARGIN * _standard_errors(falls)


def _standard_errors(differences: FloatArray) -> FloatArray:
    return differences.std(axis=-1) / np.sqrt(differences.shape[-1])


def _folds(outcome: Outcome, rng: np.random.Generator) -> Iterator[tuple[IntArray, IntArray]]:
    """The rows dealt out in the order of their outcomes. A class's first row is never held out."""
    shuffled = rng.permutation(len(outcome.y))
    order = shuffled[np.argsort(outcome.y[shuffled], kind="stable")]
    folds = np.empty(len(order), np.intp)
    folds[order] = np.arange(len(order)) % _N_FOLDS
    if not outcome.is_numeric:
        folds[np.unique(outcome.y, return_index=True)[1]] = -1
    for fold in range(_N_FOLDS):
        if fold * len(order) < _N_FOLDS * _ENOUGH_ROWS and (folds == fold).any():
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def _part(problem: Problem, rows: IntArray) -> Problem:
    weights = problem.weights[rows] / problem.weights[rows].mean()
    table = problem.table.take(rows)
    return replace(problem, table=table, y=problem.y[rows], weights=weights, whole=None)


def _columns(problem: Problem, given: Sequence[Formula], codes: bool) -> tuple[FloatArray, int]:
    """With ``codes``, categories come first, as a booster takes them; and how many those are."""
    table = problem.table
    listed = shortlist(table, None, problem.outcome, _MAX_COLUMNS)
    coded = [n for n in listed if codes and table.schema.columns[n].kind == "category"]
    is_encoded = np.isin(table.leaf_columns, np.setdiff1d(listed, coded))
    matrix = table.matrix(leaves=is_encoded)
    dense = matrix.toarray() if sparse.issparse(matrix) else matrix
    levels = (table.level_codes(table.schema.names[n])[0] + 1 for n in coded)
    first = [np.minimum(each, MAX_LEVELS - 1) for each in levels]
    return np.column_stack([*first, dense, *map(table.values, given)]), len(coded)
