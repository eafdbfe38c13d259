"""The logistic model on the terms accepted so far, and what it still gets wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evofeat.engine import Control
from evofeat.methods.model import FloatArray
from evofeat.methods.stagewise.candidates import Candidate
from evofeat.methods.stagewise.logistic import (
    INTERCEPT_RIDGE,
    Fit,
    Labels,
    fit_logistic,
    score_covariances,
    softmax,
    wald_losses,
)

_SCORES_PER_ROUND = 8
# That of scikit-learn's logistic regression, which is likely to be the next model.
_RIDGE_OF_FREE_COLUMNS = 1.0
_FREE_COLUMNS_IN_BASIS = 16


class Residuals(NamedTuple):
    """One score's errors, in the form that ``Gain`` takes."""

    slopes: FloatArray
    curvature: FloatArray
    basis: FloatArray

    def abridged(self, n_free: int) -> "Residuals":
        """Without the weaker free columns, each of which would cost every candidate a pass."""
        weaker = slice(1 + _FREE_COLUMNS_IN_BASIS, 1 + n_free)
        return self._replace(basis=np.delete(self.basis, weaker, axis=0))


def score_tests(z: np.ndarray, targets: Sequence[Residuals], ridges: FloatArray) -> FloatArray:
    """The estimated gain from adding each row of ``z``, taking the scores one at a time."""
    squares, gains = z * z, []
    for residuals in targets:
        slopes, curvature, basis = (part.astype(z.dtype) for part in residuals)
        new = squares @ curvature - np.square(z @ basis.T).sum(axis=1)
        gains.append((z @ slopes) ** 2 / (2 * (np.maximum(new, 0) + ridges)))
    # What one class gains shows again in the classes that it is confused with.
    return np.maximum(np.max(gains, axis=0), 0.6 * np.sum(gains, axis=0))


@dataclass(frozen=True, eq=False)
class Stage:
    """A fitted model. The ``design`` is a row of ones, any free columns, and then the terms."""

    labels: Labels
    control: Control
    design: FloatArray
    terms: tuple[Candidate, ...]
    ridge: float
    fit: Fit

    @classmethod
    def first(cls, labels: Labels, control: Control, free: Sequence[FloatArray] = ()) -> "Stage":
        """With no terms, but with the ``free`` columns, which pay no price and always stay."""
        design = np.array([np.ones(len(labels.y)), *free])
        start = np.zeros((labels.n_scores, len(design)))
        start[:, 0] = labels.intercepts()
        return cls(labels, control, design, (), 1.0, Fit(start, np.inf, np.inf)).with_terms(())

    def with_terms(self, terms: Sequence[Candidate], ridge: float | None = None) -> "Stage":
        """Fit again, starting from this stage's weights."""
        given, columns = slice(1 + self.n_free), self.fit.coefficients.T
        known = dict(zip(self.terms, columns[given.stop :], strict=True))
        zeros = np.zeros(self.labels.n_scores)
        start = np.array([*columns[given], *(known.get(term, zeros) for term in terms)]).T
        design = np.vstack([self.design[given], *(term.z for term in terms)])
        stage = replace(self, design=design, terms=tuple(terms), ridge=ridge or self.ridge)
        return replace(
            stage, fit=fit_logistic(design, self.labels, stage.ridges, start, self.control)
        )

    def without(self, term: Candidate) -> "Stage":
        return self.with_terms([other for other in self.terms if other is not term])

    @property
    def n_free(self) -> int:
        return len(self.design) - len(self.terms) - 1

    @property
    def fitting_ridge(self) -> float:
        """Noisy labels have small true weights, so they call for more shrinkage."""
        return 0.4 + 6 * self.unexplained**2

    @cached_property
    def ridges(self) -> FloatArray:
        """A longer formula was picked from more rivals, so more of its fit is luck."""
        own = [self.ridge * term.formula.size for term in self.terms]
        return np.array([INTERCEPT_RIDGE, *[_RIDGE_OF_FREE_COLUMNS] * self.n_free, *own])

    @cached_property
    def probabilities(self) -> FloatArray:
        return softmax(self.fit.coefficients @ self.design)[0]

    @property
    def unexplained(self) -> float:
        """The loss, as a share of that of the class shares alone."""
        shares = self.labels.shares
        return min(1.0, self.fit.loss / (-shares @ np.log(shares) * self.labels.weights.sum()))

    @property
    def error_rate(self) -> float:
        """The share of the rows whose own class gets less than even odds."""
        return float((np.abs(self.labels.targets() - self.probabilities) > 0.5).any(axis=0).mean())

    @cached_property
    def neediest(self) -> list[int]:
        """The scores with the largest errors, which are the ones to search for."""
        errors = np.square(self.labels.targets() - self.probabilities) @ self.labels.weights
        return np.argsort(-errors, kind="stable")[:_SCORES_PER_ROUND].tolist()

    @cached_property
    def residuals(self) -> list[Residuals]:
        """Those of the neediest scores."""
        return self.residuals_without(())

    def residuals_without(self, dropped: Sequence[Candidate]) -> list[Residuals]:
        """What the model would lack without some terms, were its loss quadratic."""
        kept = np.array([True] * (1 + self.n_free) + [term not in dropped for term in self.terms])
        design, ridges = self.design[kept], np.diag(self.ridges[kept])
        targets, weights, found = self.labels.targets(), self.labels.weights, []
        for score in self.neediest:
            p = self.probabilities[score]
            slopes, curvature = weights * (targets[score] - p), weights * p * (1 - p)
            weighted = design * curvature
            basis = np.linalg.inv(np.linalg.cholesky(weighted @ design.T + ridges)) @ weighted
            if dropped:
                lost = self.fit.coefficients[score, ~kept] @ self.design[~kept]
                slopes += curvature * lost - (basis @ lost) @ basis
            found.append(Residuals(slopes, curvature, basis))
        return found

    def gains(self, z: np.ndarray, ridges: Any) -> FloatArray:
        return score_tests(z, self.residuals, ridges)

    def strongest(self) -> list[Candidate]:
        """The terms, those with the largest weights first."""
        strengths = np.abs(self.fit.coefficients[:, 1 + self.n_free :]).sum(axis=0)
        return [self.terms[i] for i in np.argsort(-strengths, kind="stable")]

    def losses_without(self) -> FloatArray:
        """Wald's estimate of the loss that dropping each term would add."""
        covariances = score_covariances(
            self.design, self.labels, self.ridges, self.fit.coefficients
        )
        return wald_losses(self.fit.coefficients, covariances)[1 + self.n_free :]
