"""A ridge-penalised logistic model that is refitted hundreds of times from a warm start.

Terms are the rows of a design whose first row is all ones. Two classes have one score, the
log-odds of the second; more have one score each.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from evofeat.engine import Control
from evofeat.methods.model import FloatArray, IntArray

INTERCEPT_RIDGE = 1e-6
_TOLERANCE = 5e-3
_MAX_NEWTON_STEPS = 40
# Past this, one Hessian costs more than all the gradients that L-BFGS needs.
_MAX_NEWTON_WEIGHTS = 300
_CELLS_PER_PIECE = 1 << 20


@dataclass(frozen=True, eq=False)
class Labels:
    """Each row's class and weight."""

    y: IntArray
    weights: FloatArray
    n_classes: int

    @property
    def n_scores(self) -> int:
        return 1 if self.n_classes == 2 else self.n_classes

    @cached_property
    def shares(self) -> FloatArray:
        return np.bincount(self.y, self.weights, self.n_classes) / self.weights.sum()

    @property
    def n_informative(self) -> int:
        """The rows outside the largest class."""
        return len(self.y) - int(np.bincount(self.y).max())

    def targets(self, rows: slice = slice(None)) -> np.ndarray:
        """For each score, which rows are of its class."""
        return self.y[rows] == np.arange(self.n_classes)[-self.n_scores :, None]

    def intercepts(self) -> FloatArray:
        """Those of the model that predicts the class shares."""
        logs = np.log(self.shares)
        return np.diff(logs) if self.n_scores == 1 else logs - logs.mean()


class Fit(NamedTuple):
    coefficients: FloatArray
    """Scores by terms."""
    loss: float
    """The negative log-likelihood."""
    penalised_loss: float


def softmax(scores: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The probability of each score's class, and the log of each row's normaliser."""
    is_binary = len(scores) == 1
    peak = np.maximum(scores[0], 0) if is_binary else scores.max(axis=0)
    odds = np.exp(scores - peak)
    total = odds[0] + np.exp(-peak) if is_binary else odds.sum(axis=0)
    return odds / total, peak + np.log(total)


def fit_logistic(
    design: np.ndarray, labels: Labels, ridges: FloatArray, start: FloatArray, control: Control
) -> Fit:
    """Minimise the loss plus ``ridges * coefficients² / 2``, or improve it until time is up."""
    objective = _Objective(design, labels, ridges)
    if start.size > _MAX_NEWTON_WEIGHTS:
        return _quasi_newton(objective, start, control)
    fit, gradient = objective.at(start)
    for _ in range(_MAX_NEWTON_STEPS):
        hessian = objective.hessian(fit.coefficients)
        step = np.linalg.solve(hessian, gradient.ravel()).reshape(start.shape)
        promised = np.vdot(step, gradient) / 2
        if promised < _TOLERANCE:
            break
        for halvings in range(30):
            trial, trial_gradient = objective.at(fit.coefficients - step / 2**halvings)
            if trial.penalised_loss < fit.penalised_loss:
                break
        else:
            break
        fit, gradient = trial, trial_gradient
        # Newton's error squares at each step, so a small step needs no other after it.
        if promised < 20 * _TOLERANCE or control.expired:
            break
    return fit


def _quasi_newton(objective: "_Objective", start: FloatArray, control: Control) -> Fit:
    def value_and_gradient(flat: FloatArray) -> tuple[float, FloatArray]:
        fit, gradient = objective.at(flat.reshape(start.shape))
        return fit.penalised_loss, gradient.ravel()

    def stop_when_late(_: FloatArray) -> None:
        if control.expired:
            raise StopIteration

    options = {"maxiter": 200, "ftol": 1e-5}
    found = minimize(
        value_and_gradient,
        start.ravel(),
        jac=True,
        method="L-BFGS-B",
        callback=stop_when_late,
        options=options,
    )
    return objective.at(found.x.reshape(start.shape))[0]


def score_covariances(
    design: np.ndarray, labels: Labels, ridges: FloatArray, coefficients: FloatArray
) -> FloatArray:
    """For each score, the covariance of its weights with the other scores held fixed."""
    hessians = np.tile(np.diag(ridges), (len(coefficients), 1, 1))
    for rows in _pieces(labels, sum(coefficients.shape)):
        piece = design[:, rows]
        probabilities, _ = softmax(coefficients @ piece)
        for hessian, p in zip(hessians, probabilities, strict=True):
            hessian += (piece * (labels.weights[rows] * p * (1 - p))) @ piece.T
    return np.asarray(np.linalg.inv(hessians), dtype=np.float64)


def wald_losses(coefficients: FloatArray, covariances: FloatArray) -> FloatArray:
    """The loss that dropping each term would add, were the loss quadratic."""
    return (coefficients**2 / (2 * covariances.diagonal(axis1=1, axis2=2))).sum(axis=0)


def _pieces(labels: Labels, cells_per_row: int) -> Iterator[slice]:
    """The rows a few at a time, so that memory does not grow with rows times classes."""
    step = max(1, _CELLS_PER_PIECE // cells_per_row)
    return (slice(start, start + step) for start in range(0, len(labels.y), step))


class _Objective:
    def __init__(self, design: np.ndarray, labels: Labels, ridges: FloatArray) -> None:
        self._design, self._labels, self._ridges = design, labels, ridges

    def at(self, coefficients: FloatArray) -> tuple[Fit, FloatArray]:
        loss, gradient = 0.0, self._ridges * coefficients
        penalty = np.vdot(gradient, coefficients) / 2
        for rows in _pieces(self._labels, sum(coefficients.shape)):
            design, weights = self._design[:, rows], self._labels.weights[rows]
            scores, targets = coefficients @ design, self._labels.targets(rows)
            probabilities, normalisers = softmax(scores)
            loss += float((normalisers - (scores * targets).sum(axis=0)) @ weights)
            gradient += ((probabilities - targets) * weights) @ design.T
        return Fit(coefficients, loss, loss + float(penalty)), gradient

    def hessian(self, coefficients: FloatArray) -> FloatArray:
        n_scores, n_terms = coefficients.shape
        hessian = np.diag(np.tile(self._ridges, n_scores))
        for rows in _pieces(self._labels, coefficients.size):
            design, roots = self._design[:, rows], np.sqrt(self._labels.weights[rows])
            probabilities, _ = softmax(coefficients @ design)
            if n_scores == 1:
                scaled = design * (roots * np.sqrt(probabilities * (1 - probabilities)))
                hessian += scaled @ scaled.T
                continue
            weighted = design * roots
            scaled = (probabilities[:, None] * weighted).reshape(coefficients.size, -1)
            hessian -= scaled @ scaled.T
            blocks = scaled @ weighted.T
            for start in range(0, coefficients.size, n_terms):
                block = slice(start, start + n_terms)
                hessian[block, block] += blocks[block]
        return hessian
