"""The logistic model on the terms accepted so far, and what it still gets wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evofeat.engine import Control
from evofeat.methods.model import FloatArray
from evofeat.methods.stagewise.candidates import Candidate
from evofeat.methods.stagewise.logistic import INTERCEPT_RIDGE, Fit, Labels, fit_logistic, softmax
from evofeat.methods.stagewise.tuning import T


class Residuals(NamedTuple):
    """One score's errors, in the form that ``Gain`` takes."""

    slopes: FloatArray
    curvature: FloatArray
    basis: FloatArray


@dataclass(frozen=True, eq=False)
class Stage:
    """A fitted model. ``given`` holds the intercept's row and any columns that come free."""

    labels: Labels
    given: FloatArray
    terms: tuple[Candidate, ...]
    ridge: float
    fit: Fit
    control: Control

    @classmethod
    def first(
        cls, labels: Labels, free: Sequence[FloatArray], ridge: float, control: Control
    ) -> "Stage":
        given = np.array([np.ones(len(labels.y)), *free])
        start = np.zeros((labels.n_scores, len(given)))
        start[:, 0] = labels.intercepts()
        return cls(labels, given, (), ridge, Fit(start, np.inf, np.inf), control).with_terms(())

    def with_terms(self, terms: Sequence[Candidate], ridge: float | None = None) -> "Stage":
        """Fit again, starting from this stage's weights."""
        n_given = len(self.given)
        known = dict(zip(self.terms, self.fit.coefficients.T[n_given:], strict=True))
        zeros = np.zeros(self.labels.n_scores)
        start = np.array(
            [*self.fit.coefficients.T[:n_given], *(known.get(t, zeros) for t in terms)]
        ).T
        stage = replace(self, terms=tuple(terms), ridge=ridge or self.ridge)
        return replace(
            stage, fit=fit_logistic(stage.design, self.labels, stage.ridges, start, self.control)
        )

    def without(self, term: Candidate) -> "Stage":
        return self.with_terms([other for other in self.terms if other is not term])

    @property
    def design(self) -> FloatArray:
        return np.vstack([self.given, *(term.z for term in self.terms)])

    @property
    def ridges(self) -> FloatArray:
        own = [self.ridge * term.formula.size**T.ridge_power for term in self.terms]
        return np.array([INTERCEPT_RIDGE, *[T.base_ridge] * (len(self.given) - 1), *own])

    @cached_property
    def probabilities(self) -> FloatArray:
        return softmax(self.fit.coefficients @ self.design)[0]

    @cached_property
    def _residuals(self) -> dict[int, Residuals]:
        return {}

    def residuals(self, score: int) -> Residuals:
        if score in self._residuals:
            return self._residuals[score]
        p, design, weights = self.probabilities[score], self.design, self.labels.weights
        target = self.labels.targets()[score]
        slopes, curvature = weights * (target - p), weights * p * (1 - p)
        weighted = design * curvature
        whiten = np.linalg.inv(np.linalg.cholesky(weighted @ design.T + np.diag(self.ridges)))
        if T.loo:
            reach = ((whiten @ design) ** 2).sum(axis=0)
            shift = T.loo * slopes * reach / np.maximum(1 - reach * curvature, 0.05)
            odds = np.log(np.maximum(p, 1e-12) / np.maximum(1 - p, 1e-12)) - shift
            p = 1 / (1 + np.exp(-odds.clip(-30, 30)))
            slopes, curvature = weights * (target - p), weights * p * (1 - p)
            weighted = design * curvature
            whiten = np.linalg.inv(np.linalg.cholesky(weighted @ design.T + np.diag(self.ridges)))
        basis = whiten @ weighted
        if T.project or T.loo:
            pull = 0 if T.project else self.ridges * self.fit.coefficients[score]
            slopes = slopes - (whiten @ (design @ slopes - pull)) @ basis
        self._residuals[score] = Residuals(slopes, curvature, basis)
        return self._residuals[score]

    def gains(self, z: FloatArray, scores: Sequence[int]) -> FloatArray:
        """The score test for adding each row of ``z``, taking the scores as independent."""
        squares, gains = z * z, []
        for score in scores:
            slopes, curvature, basis = (part.astype(z.dtype) for part in self.residuals(score))
            new = squares @ curvature - np.square(z @ basis.T).sum(axis=1)
            gains.append((z @ slopes) ** 2 / (2 * (np.maximum(new, 0) + self.ridge)))
        # What one class gains shows again in the classes that it is confused with.
        return np.maximum(np.max(gains, axis=0), 0.6 * np.sum(gains, axis=0))

    def losses_without(self) -> FloatArray:
        """Wald's estimate of the loss that dropping each term would add."""
        design, losses = self.design, []
        for p, coefficients in zip(self.probabilities, self.fit.coefficients, strict=True):
            hessian = (design * (self.labels.weights * p * (1 - p))) @ design.T + np.diag(
                self.ridges
            )
            losses.append(coefficients**2 / (2 * np.linalg.inv(hessian).diagonal()))
        return np.sum(losses, axis=0)[len(self.given) :]
