"""A logistic model that adds up a smooth curve of each term. What it misses is an interaction."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize

from evofeat.engine import Control
from evofeat.formula import Formula
from evofeat.methods.base import FloatArray, IntArray
from evofeat.methods.relevance.curves import Curves
from evofeat.methods.relevance.sampling import Sample
from evofeat.table import Table

_RIDGE = 0.5
_TYPICAL_CURVATURE = 0.05
_MAX_STEPS = 40
_CONFIDENCES = (0.6, 0.75, 0.9, 0.98)
_CELLS_PER_BATCH = 1 << 21


class AdditiveModel:
    """Fitted on a sample. Arrays of one number for each class and row are classes × rows."""

    def __init__(self, table: Table, sample: Sample, control: Control) -> None:
        self._table, self._sample, self._control = table, sample, control
        self._labels = (sample.y == np.arange(sample.y.max() + 1)[:, None]).astype(float)
        shares = self._labels @ sample.precisions / sample.precisions.sum()
        self._prior = np.log(shares)[:, None]
        self._terms: list[tuple[Formula, Curves]] = []
        self._design = np.ones((1, len(sample.y)))
        self._weights = np.zeros((len(shares), 1))
        self.probabilities = self._softmax(self._weights @ self._design)

    def extend(self, formulas: list[Formula], n_waves: int) -> None:
        """Add terms, and fit all the weights again."""
        blocks = [self._design]
        for formula in formulas:
            values = self._table.values(formula, self._sample.rows)
            curves = Curves(values, n_waves)
            self._terms.append((formula, curves))
            blocks.append(curves(values))
        self._design = np.vstack(blocks)
        n_new = len(self._design) - self._weights.shape[1]
        self._weights = self._fitted(np.pad(self._weights, [(0, 0), (0, n_new)]))
        self.probabilities = self._softmax(self._weights @ self._design)

    def residuals(self) -> FloatArray:
        return (self._labels - self.probabilities) * self._sample.precisions

    def curvature(self) -> FloatArray:
        """The variance of each residual: the model's own, or more where it is confidently wrong."""
        expected = self.probabilities * (1 - self.probabilities) * self._sample.precisions**2
        return (expected + self.residuals() ** 2) / 2

    def unexplained(self) -> float:
        """The share of the label's variance that is left, under the user's weights."""
        weights = self._sample.weights
        shares = self._labels @ weights
        shifted = self.probabilities * (shares[:, None] / np.exp(self._prior))
        errors = self._labels - shifted / shifted.sum(axis=0)
        return float((errors**2).sum(axis=0) @ weights / max(shares @ (1 - shares), 1e-300))

    def strata(self) -> IntArray:
        """For every row of the table, a number for its likeliest class and how sure that is."""
        strata = np.empty(self._table.n_rows, np.intp)
        step = max(1000, _CELLS_PER_BATCH // max(self._weights.shape))
        for start in range(0, len(strata), step):
            if self._control.expired:
                return np.zeros_like(strata)
            rows = np.arange(start, min(start + step, len(strata)))
            blocks = [curves(self._table.values(term, rows)) for term, curves in self._terms]
            odds = self._softmax(self._weights @ np.vstack([np.ones(len(rows)), *blocks]))
            confidence = np.digitize(odds.max(axis=0), _CONFIDENCES)
            strata[rows] = odds.argmax(axis=0) * (len(_CONFIDENCES) + 1) + confidence
        return strata

    def _softmax(self, scores: FloatArray) -> FloatArray:
        scores = scores + self._prior
        odds = np.exp(scores - scores.max(axis=0))
        return odds / odds.sum(axis=0)

    def _fitted(self, start: FloatArray) -> FloatArray:
        design, precisions = self._design, self._sample.precisions
        truth = self._sample.y, np.arange(design.shape[1])
        # In whitened coordinates, correlated columns do not slow the descent.
        hessian = _TYPICAL_CURVATURE * design @ design.T + _RIDGE * np.eye(len(design))
        whitening = cholesky(hessian, lower=True)
        back = solve_triangular(whitening, np.eye(len(design)), lower=True)

        def loss(flat: FloatArray) -> tuple[float, FloatArray]:
            weights = flat.reshape(start.shape) @ back
            odds = self._softmax(weights @ design)
            value = _RIDGE / 2 * (weights**2).sum() - precisions @ np.log(odds[truth] + 1e-300)
            slope = ((odds - self._labels) * precisions) @ design.T + _RIDGE * weights
            return value, (slope @ back.T).ravel()

        def stop_if_late(_: FloatArray) -> None:
            if self._control.expired:
                raise StopIteration

        options = {"maxiter": _MAX_STEPS, "ftol": 1e-4}
        flat = (start @ whitening).ravel()
        best = minimize(
            loss, flat, jac=True, method="L-BFGS-B", options=options, callback=stop_if_late
        )
        return best.x.reshape(start.shape) @ back
