"""The final weights, and those of every shorter model: the terms are fitted again, one by one."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from evofeat.arrays import FloatArray
from evofeat.fitting.linear import fit_linear
from evofeat.fitting.losses import Outcome
from evofeat.fitting.problem import Problem
from evofeat.fitting.sampling import fair_sample
from evofeat.fitting.terms import (
    TOLERANCE,
    AllRows,
    Constraints,
    Estimate,
    Standardised,
    estimate,
    sums_of,
    term_values,
)
from evofeat.fitting.threads import shared
from evofeat.model.fitted import Step, Training, Weight
from evofeat.search.effects import tuning
from evofeat.search.effects.rounding import within
from evofeat.search.effects.simplifying import Written

# In standard errors. Rounding so far costs a fiftieth of what one needless weight would.
_ROUNDING = 0.15
_ROUNDING_OF_GIVEN = 0.001
_FLAT = 1e-4
"""A ridge that only keeps the weights of separable classes finite."""
_LATE_ROWS = 2_000
_SHORTER_TOLERANCE = 0.3
"""In log-likelihood. Newton's step from so near leaves less than rounding does."""


class Entry(NamedTuple):
    written: Written
    sign: int
    is_given: bool


class Path:
    """The first ``n_kept`` terms are in every model, and are not reported."""

    def __init__(
        self, problem: Problem, outcome: Outcome, entries: Sequence[Entry], n_kept: int
    ) -> None:
        self._problem, self._outcome, self._entries = problem, outcome, entries
        self._n_kept, terms = n_kept, [entry.written.term for entry in entries]
        size = _LATE_ROWS if problem.control.expired else tuning.PATH_ROWS
        rows, self._sample = fair_sample(outcome, size, problem.rng)
        values = term_values(terms, problem.table, rows)
        self._terms = Standardised.of(terms, values)
        self._design = self._terms.design(values)
        self._flats = np.c_[np.zeros(len(terms)), values.min(axis=1), values.max(axis=1)]
        self._all = AllRows(problem, outcome, self._terms)

    def traced(self, is_final: bool) -> Training:
        """If ``is_final``, curves and tables have seen all the rows, and keep their values."""
        entries, n_scores = self._entries, self._outcome.loss.n_scores
        weights = np.reshape([entry.written.weights for entry in entries], (-1, n_scores)).T
        start = np.c_[self._outcome.baseline, weights * self._terms.spreads]
        # A prior as wide as that which shrank the effect, so that a refit does not undo it.
        sizes = np.maximum(((start[:, 1:] / self._outcome.unit) ** 2).sum(axis=0), 1e-12)
        ridges = np.r_[0, [entry.written.penalty for entry in entries] / sizes] + _FLAT
        ridges[0] = 1e-6 * (n_scores > 1) + 1e-12
        signs = np.array([0, *(entry.sign for entry in entries)])
        start = np.where(start * signs < 0, 0, start)
        free = Constraints(ridges / self._outcome.unit**2, signs, np.ones(len(signs), bool))
        is_free = [e.written.has_weight or n_scores > 1 or not is_final for e in entries]
        last = free._replace(is_free=np.array([True, *is_free]))

        on_sample = final = self._fitted(start, last)
        if self._all.n_rows > len(self._sample.y):
            control = self._problem.control
            final = estimate(self._all.sums, final.coefficients, last, self._outcome, control)
        means, supports = self._all.means_and_supports(self._flats)
        total = self._sample.weights.sum()
        whole = self._problem.whole
        # Or the last term would be credited with the sample's bad luck.
        luck = on_sample.loss / total - final.loss / (whole.totals.sum() if whole else total)
        steps = [self._step(final, last.is_free, on_sample.loss / total - luck)]
        counts = range(len(entries), self._n_kept, -1)
        halves = shared(partial(self._shorter, final, free), [counts[::2], counts[1::2]])
        for count, fit in sorted(chain(*halves), key=lambda each: -each[0]):
            loss = max(fit.loss / total - luck, steps[-1].loss)
            steps.append(self._step(fit, free.is_free[:count], loss))
        shown = slice(self._n_kept, None)
        facts = tuple(supports[shown].tolist()), tuple(means[shown].tolist())
        return Training(self._all.n_rows, *facts, tuple(reversed(steps)))

    def _shorter(
        self, fit: Estimate, free: Constraints, counts: range
    ) -> list[tuple[int, Estimate]]:
        """With so many rows of the design, each started from the last."""
        fits = []
        for count in counts:
            own = Constraints(free.ridges[:count], free.signs[:count], free.is_free[:count])
            start, inverse = fit.first(count)
            start[start * own.signs < 0] = 0
            fits.append((count, fit := self._fitted(start, own, inverse, _SHORTER_TOLERANCE)))
        return fits

    def _fitted(
        self,
        start: FloatArray,
        constraints: Constraints,
        inverse: FloatArray | None = None,
        tolerance: float = TOLERANCE,
    ) -> Estimate:
        design, control = self._design[: start.shape[1]], self._problem.control
        if len(start) > 1:
            # Scores that are fitted side by side would take many steps to agree.
            start = fit_linear(
                design, self._sample, constraints.ridges, start, control, tolerance=tolerance
            ).coefficients
        summing = partial(sums_of, design, self._sample)
        return estimate(summing, start, constraints, self._outcome, control, inverse, tolerance)

    def _step(self, fit: Estimate, is_free: np.ndarray, loss: float) -> Step:
        """A model as it is printed. Rounding a weight leaves the predictions' total as it was."""
        count = fit.coefficients.shape[1] - 1
        spreads, weights = self._terms.spreads[:count], []
        exact, errors = fit.coefficients[:, 1:] / spreads, fit.errors[:, 1:] / spreads
        intercepts = fit.coefficients[:, 0] + (fit.coefficients[:, 1:] * fit.pivots).sum(axis=1)
        pivots = self._terms.centres[:count] + fit.pivots * spreads
        for (score, term), value in np.ndenumerate(exact):
            error, entry = float(errors[score, term]), self._entries[term]
            slack = min(
                error * (_ROUNDING_OF_GIVEN if entry.is_given else _ROUNDING), abs(value) / 50
            )
            weight = within(float(value), slack) if is_free[1 + term] else 1.0
            intercepts[score] -= weight * pivots[score, term]
            if term >= self._n_kept:
                weights.append(Weight(score, term - self._n_kept, weight, float(f"{error:.4g}")))
        slacks = np.minimum(fit.errors[:, 0] / 50, 2e-4 * self._outcome.unit)
        return Step(loss, tuple(map(within, intercepts.tolist(), slacks.tolist())), tuple(weights))
