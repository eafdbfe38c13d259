"""The weights of a model's written terms, from sums over a sample, all the rows or all partitions.

One pass gives the loss, its gradient and its curvature, so it is one step of Newton's method.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evofeat.arrays import FloatArray, IntArray
from evofeat.engine import Control
from evofeat.fitting.linear import bounds_of, newton_step
from evofeat.fitting.losses import Noise, Outcome
from evofeat.fitting.partitioned.whole import added
from evofeat.fitting.posterior import inverse_roots
from evofeat.fitting.problem import Problem
from evofeat.model.fitted import Term
from evofeat.table import Table

# In log-likelihood: a fiftieth of a standard error, in all the weights together.
TOLERANCE = 2e-4
_MOST_STEPS = 30
_CELLS_PER_PIECE = 1 << 21


class Sums(NamedTuple):
    """Over some rows, by the coefficients of a design. Each score has its own curvature."""

    loss: float
    gradient: FloatArray
    curvature: FloatArray
    scatter: FloatArray
    """Of the rows' gradients, each as if its row had been left out: the HC3 estimate."""
    noise: Noise


Summing = Callable[[FloatArray, FloatArray | None], Sums]
"""From the coefficients, and if known the inverse of the curvature."""


class Standardised(NamedTuple):
    """Terms as the rows of a design, after a row of ones, each with a mean near 0 and spread 1."""

    terms: Sequence[Term]
    centres: FloatArray
    spreads: FloatArray

    @classmethod
    def of(cls, terms: Sequence[Term], values: FloatArray) -> "Standardised":
        ranges = np.where((ranges := np.ptp(values, axis=1)) > 0, ranges, 1)
        spreads = (values / ranges[:, None]).std(axis=1) * ranges
        return cls(terms, values.mean(axis=1), np.where(spreads > 0, spreads, 1))

    def design(self, values: FloatArray) -> FloatArray:
        scaled = (values - self.centres[:, None]) / self.spreads[:, None]
        return np.vstack([np.ones(values.shape[1]), scaled])


def term_values(terms: Sequence[Term], table: Table, rows: IntArray | None = None) -> FloatArray:
    values = [table.values(term.formula, rows).clip(term.low, term.high) for term in terms]
    return np.reshape(values, (len(terms), table.n_rows if rows is None else len(rows)))


@np.errstate(over="ignore", invalid="ignore")
def sums_of(
    design: FloatArray, outcome: Outcome, coefficients: FloatArray, inverse: FloatArray | None
) -> Sums:
    errors = outcome.errors(scores := coefficients @ design)
    weights = errors.curvature * outcome.loss.coupling
    if outcome.loss.is_separable:
        curvature = np.array([(design * own) @ design.T for own in weights])
    else:
        scores = outcome.with_offset(scores)
        curvature = outcome.loss.information(outcome.y, scores, outcome.weights, design)
    scatter = np.zeros_like(curvature)
    if outcome.loss.has_dispersion and inverse is not None:
        leverages = (inverse[0] @ design * design).sum(axis=0) * weights[0]
        pulls = design * (errors.gradient[0] / np.maximum(1 - leverages, 0.1))
        scatter = (pulls / outcome.copies @ pulls.T)[None]
    gradient, noise = errors.gradient @ design.T, outcome.noise(errors)
    return Sums(float(errors.losses.sum()), gradient, curvature, scatter, noise)


class _Moments(NamedTuple):
    total: float
    sums: FloatArray
    n_flat: np.ndarray


class AllRows:
    """Passes over all of a problem's rows, in memory or in partitions, a few at a time."""

    def __init__(self, problem: Problem, outcome: Outcome, terms: Standardised) -> None:
        self._problem, self._outcome, self._terms = problem, outcome, terms
        self.n_rows = problem.whole.n_rows if problem.whole else problem.table.n_rows

    def sums(self, coefficients: FloatArray, inverse: FloatArray | None) -> Sums:
        return self.summed(partial(_sums, self._terms, coefficients, inverse))

    def means_and_supports(self, flats: FloatArray) -> tuple[FloatArray, IntArray]:
        """``flats`` has, for each term, the values that may be its flat part."""
        total, sums, n_flat = self.summed(partial(_moments, self._terms.terms, flats))
        return sums / total, self.n_rows - n_flat.max(axis=1, initial=0)

    def summed(self, measure: Callable[[Table, Outcome], Any]) -> Any:
        table, outcome, terms = self._problem.table, self._outcome, self._terms.terms
        names = list({name for term in terms for name in term.formula.columns})
        n_cells = len(terms) + len(names) + outcome.loss.n_scores
        if whole := self._problem.whole:
            return whole.summed(measure, outcome.loss, table.schema, names, n_cells)
        step = max(256, _CELLS_PER_PIECE // n_cells)
        if step >= table.n_rows or not outcome.loss.is_separable:
            return measure(table, outcome)
        pieces = np.array_split(np.arange(table.n_rows), -(-table.n_rows // step))
        return added([measure(table.take(rows), outcome.take(rows)) for rows in pieces])


def _sums(
    terms: Standardised,
    coefficients: FloatArray,
    inverse: FloatArray | None,
    table: Table,
    outcome: Outcome,
) -> Sums:
    return sums_of(terms.design(term_values(terms.terms, table)), outcome, coefficients, inverse)


def _moments(terms: Sequence[Term], flats: FloatArray, table: Table, outcome: Outcome) -> _Moments:
    values = term_values(terms, table)
    n_flat = np.array([(values == flat[:, None]).sum(axis=1) for flat in flats.T]).T
    return _Moments(float(outcome.weights.sum()), values @ outcome.weights, n_flat)


class Constraints(NamedTuple):
    """For each row of a design."""

    ridges: FloatArray
    signs: IntArray
    is_free: np.ndarray
    """Otherwise its coefficient stays as it starts."""


class Estimate(NamedTuple):
    coefficients: FloatArray
    errors: FloatArray
    loss: float
    pivots: FloatArray
    """Where each term can turn without moving the predictions' total: its mean, by curvature."""
    curvature: FloatArray
    """Of the penalised loss."""

    def first(self, count: int) -> tuple[FloatArray, FloatArray]:
        """If only so many were left: about their coefficients, and their inverse curvature."""
        own, others = self.curvature[:, :count, :count], self.curvature[:, :count, count:]
        pulls = others @ self.coefficients[:, count:, None]
        roots = inverse_roots(own.copy())
        moves = roots @ (roots.swapaxes(1, 2) @ pulls)
        return self.coefficients[:, :count] + moves[..., 0], roots @ roots.swapaxes(1, 2)


def estimate(
    summing: Summing,
    start: FloatArray,
    constraints: Constraints,
    like: Outcome,
    control: Control,
    near: FloatArray | None = None,
    enough: float = TOLERANCE,
) -> Estimate:
    """Minimise the loss, as a log-likelihood, plus ``ridges * coefficients² / 2``.

    With something ``near`` the inverse of the curvature, a good start takes one pass and not two.
    A step that promises less than ``enough`` is the last. With one score it is Newton's, and is
    taken on trust.
    """
    ridges, signs, free = constraints
    coefficients, sums = start, summing(start, near)
    for count in control.in_time(range(_MOST_STEPS), at_least=2):
        dispersion = like.dispersion(sums.noise, start.size)
        penalties = ridges * dispersion
        curvature = sums.curvature + np.diag(penalties)
        gradient, step = sums.gradient + penalties * coefficients, np.zeros_like(start)
        for own, *parts in zip(
            step,
            curvature[:, free][:, :, free],
            gradient[:, free],
            coefficients[:, free],
            strict=True,
        ):
            own[free] = newton_step(parts[0], parts[1], parts[2], bounds_of(signs[free]))
        roots = inverse_roots(curvature.copy())
        inverse = roots @ roots.swapaxes(1, 2)
        tolerance = max(enough * dispersion * like.loss.n_scores**4, 1e-12 * sums.loss)
        if (count or near is not None) and -(step * gradient).sum() / 2 < tolerance:
            if len(start) == 1:
                change = step[0] @ (sums.gradient[0] + sums.curvature[0] @ step[0] / 2)
                coefficients, sums = coefficients + step, sums._replace(loss=sums.loss + change)
            break
        before = sums.loss + (coefficients**2 @ penalties).sum() / 2
        for share in 0.25 ** np.arange(12):
            moved = coefficients + share * step
            trial = summing(moved, inverse)
            if trial.loss + (moved**2 @ penalties).sum() / 2 <= before + tolerance:
                coefficients, sums = moved, trial
                break
        else:
            break
    covariance = inverse * dispersion
    if sums.scatter.any():
        covariance = inverse @ (sums.scatter + np.diag(penalties * dispersion)) @ inverse
    errors = np.sqrt(covariance.diagonal(axis1=1, axis2=2).clip(0))
    pivots = curvature[:, 0, 1:] / curvature[:, 0, :1]
    return Estimate(coefficients, errors, sums.loss, pivots, curvature)
