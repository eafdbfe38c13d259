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
from evofeat.methods.stagewise.tuning import T

_SCORES_PER_ROUND = 8


class Residuals(NamedTuple):
    """One score's errors, in the form that ``Gain`` takes."""

    slopes: FloatArray
    curvature: FloatArray
    basis: FloatArray

    def abridged(self, n_free: int) -> "Residuals":
        """Without the weaker free columns, each of which would cost every candidate a pass."""
        return self._replace(basis=np.delete(self.basis, slice(1 + T.max_free, 1 + n_free), axis=0))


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
        return cls(
            labels,
            control,
            design,
            (),
            T.ridge / max(1, len(labels.y) / 500) ** T.ridge_rows,
            Fit(start, np.inf, np.inf),
        ).with_terms(())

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

    def ridge_of(self, size: Any) -> Any:
        """A longer formula was picked from more rivals, so more of its fit is luck."""
        return self.ridge * size**T.ridge_power

    @cached_property
    def ridges(self) -> FloatArray:
        own = [self.ridge_of(term.formula.size) for term in self.terms]
        return np.array([INTERCEPT_RIDGE, *[T.base_ridge] * self.n_free, *own])

    @cached_property
    def probabilities(self) -> FloatArray:
        return softmax(self.fit.coefficients @ self.design)[0]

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
    def residuals(self) -> dict[int, Residuals]:
        targets, weights, found = self.labels.targets(), self.labels.weights, {}
        for score in self.neediest:
            p = self.probabilities[score]
            curvature = weights * p * (1 - p)
            weighted = self.design * curvature
            root = np.linalg.cholesky(weighted @ self.design.T + np.diag(self.ridges))
            basis = np.linalg.inv(root) @ weighted
            found[score] = Residuals(weights * (targets[score] - p), curvature, basis)
        return found

    def gains(self, z: np.ndarray, ridges: FloatArray) -> FloatArray:
        """The score test for adding each row of ``z``, taking the scores one at a time."""
        squares, gains = z * z, []
        for residuals in self.residuals.values():
            slopes, curvature, basis = (part.astype(z.dtype) for part in residuals)
            new = squares @ curvature - np.square(z @ basis.T).sum(axis=1)
            gains.append((z @ slopes) ** 2 / (2 * (np.maximum(new, 0) + ridges)))
        # What one class gains shows again in the classes that it is confused with.
        return np.maximum(np.max(gains, axis=0), 0.6 * np.sum(gains, axis=0))

    def losses_without(self) -> FloatArray:
        """Wald's estimate of the loss that dropping each term would add."""
        covariances = score_covariances(
            self.design, self.labels, self.ridges, self.fit.coefficients
        )
        return wald_losses(self.fit.coefficients, covariances)[1 + self.n_free :]
