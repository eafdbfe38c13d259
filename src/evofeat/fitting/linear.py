"""A ridge-penalised linear model under any loss, refitted many times from a warm start.

Terms are the rows of a design whose first row is all ones. Coefficients are scores by terms.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import lsq_linear, minimize

from evofeat.arrays import FloatArray, IntArray
from evofeat.engine import Control
from evofeat.fitting.losses import Outcome

INTERCEPT_RIDGE = 1e-6
"""Only so that the scores of several classes, which can all move together, have one optimum."""

# In log-likelihood, far below what any decision about a term turns on.
_TOLERANCE = 5e-3
_MAX_NEWTON_STEPS = 40
_MAX_QUASI_NEWTON_STEPS = 200
# Past this, one Hessian costs more than all the gradients that L-BFGS needs.
_MAX_NEWTON_WEIGHTS = 400
_CELLS_PER_PIECE = 1 << 20

Bounds = tuple[FloatArray, FloatArray]


class Fit(NamedTuple):
    coefficients: FloatArray
    loss: float
    penalised_loss: float


class Objective(Protocol):
    """A function of the free coefficients alone."""

    def at(self, values: FloatArray) -> tuple[Fit, FloatArray]:
        """The fit, and the gradient of its penalised loss."""

    def hessian(self, coefficients: FloatArray) -> FloatArray: ...


def fit_linear(
    design: np.ndarray,
    outcome: Outcome,
    ridges: FloatArray,
    start: FloatArray,
    control: Control,
    *,
    free: np.ndarray | None = None,
    signs: np.ndarray | None = None,
    tolerance: float = _TOLERANCE,
) -> Fit:
    """Minimise the loss plus ``ridges * coefficients² / 2``, or improve it until time is up.

    The weights must make the loss a log-likelihood. Coefficients that are not ``free`` stay at 0,
    and one whose entry in ``signs`` is 1 or -1 does not take the other sign.
    """
    free = np.ones(start.shape, bool) if free is None else free
    objective = _Objective(design, outcome, np.broadcast_to(ridges, start.shape)[free], free)
    bounds = bounds_of(np.broadcast_to(0 if signs is None else signs, start.shape)[free])
    solve = (
        _quasi_newton if free.sum() > _MAX_NEWTON_WEIGHTS else partial(newton, tolerance=tolerance)
    )
    return solve(objective, start[free].clip(*bounds), bounds, control)


def bounds_of(signs: np.ndarray) -> Bounds:
    return np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)


def hessian(
    design: np.ndarray, outcome: Outcome, scores: FloatArray, places: tuple[IntArray, IntArray]
) -> FloatArray:
    """Of the loss at ``scores``, by the coefficients at ``places``: their scores and terms."""
    owners, terms = places
    total = np.zeros((len(terms), len(terms)))
    blocks = [(owner, np.flatnonzero(owners == owner)) for owner in np.unique(owners)]
    for rows in _pieces(outcome, len(terms) + len(scores)):
        piece, roots = design[terms, rows], np.sqrt(outcome.weights[rows])
        if len(scores) == 1:
            curvature = outcome.errors(scores[:, rows], rows).curvature
            piece *= np.sqrt(curvature).astype(piece.dtype)
            total += piece @ piece.T
            continue
        # Softmax has diag(p) - p p' for its curvature. Subtracting would lose a sure class's.
        means = outcome.loss.means(scores[:, rows])
        shared = piece * (means * roots).astype(piece.dtype)[owners]
        part = -(shared @ shared.T)
        for owner, own in blocks:
            spread = roots * np.sqrt(means[owner] * (1 - means[owner]))
            block = piece[own] * spread.astype(piece.dtype)
            part[np.ix_(own, own)] = block @ block.T
        total += part
    return total


def _pieces(outcome: Outcome, cells_per_row: int) -> Iterator[slice]:
    """The rows a few at a time, so that memory does not grow with rows times classes."""
    step = max(256, _CELLS_PER_PIECE // cells_per_row)
    return (slice(start, start + step) for start in range(0, len(outcome.y), step))


class _Objective:
    def __init__(
        self, design: np.ndarray, outcome: Outcome, ridges: FloatArray, free: np.ndarray
    ) -> None:
        self._design, self._outcome, self._ridges, self._free = design, outcome, ridges, free

    @np.errstate(over="ignore", invalid="ignore")
    def at(self, values: FloatArray) -> tuple[Fit, FloatArray]:
        coefficients = np.zeros(self._free.shape)
        coefficients[self._free] = values
        loss, gradient = 0.0, np.zeros_like(coefficients)
        for rows in _pieces(self._outcome, sum(coefficients.shape)):
            design = self._design[:, rows]
            errors = self._outcome.errors(coefficients @ design, rows)
            loss += float(errors.losses.sum())
            gradient += errors.gradient @ design.T
        pull = self._ridges * values
        return Fit(coefficients, loss, loss + float(pull @ values) / 2), gradient[self._free] + pull

    def hessian(self, coefficients: FloatArray) -> FloatArray:
        total = np.diag(self._ridges)
        owners, terms = np.nonzero(self._free)
        for rows in _pieces(self._outcome, sum(coefficients.shape)):
            design = self._design[:, rows].astype(np.float64, copy=False)
            total += hessian(
                design, self._outcome.take(rows), coefficients @ design, (owners, terms)
            )
        return total


def newton(
    objective: Objective,
    values: FloatArray,
    bounds: Bounds,
    control: Control,
    tolerance: float = _TOLERANCE,
) -> Fit:
    fit, gradient = objective.at(values)
    # The first step is always taken, so that a new term has a weight even when time is up.
    for _ in control.in_time(range(_MAX_NEWTON_STEPS), at_least=1):
        step = newton_step(objective.hessian(fit.coefficients), gradient, values, bounds)
        promised = -step @ gradient / 2
        if promised < tolerance:
            break
        for halvings in range(30):
            moved = (values + step / 2**halvings).clip(*bounds)
            trial, trial_gradient = objective.at(moved)
            if trial.penalised_loss < fit.penalised_loss:
                break
        else:
            break
        gained = fit.penalised_loss - trial.penalised_loss
        values, fit, gradient = moved, trial, trial_gradient
        # Where the quadratic model was right about this step, there is nothing left to gain.
        if abs(gained - promised) < 4 * tolerance:
            break
    return fit


def newton_step(
    curvature: FloatArray, gradient: FloatArray, values: FloatArray, bounds: Bounds
) -> FloatArray:
    root = upper_root(curvature)
    step = -lapack.dpotrs(root.T, gradient, lower=True)[0]
    low, high = bounds[0] - values, bounds[1] - values
    if ((low <= step) & (step <= high)).all():
        return step
    return lsq_linear(root, root @ step, (low, high), method="bvls").x


def upper_root(curvature: FloatArray, in_place: bool = False) -> FloatArray:
    """Cholesky's factor, with enough added to the diagonal to outweigh rounding errors."""
    padded = curvature if in_place else np.array(curvature, np.float64, order="C")
    padded.ravel()[:: len(padded) + 1] += 1e-11 * curvature.diagonal().max() + 1e-300
    # LAPACK sees the transpose, and so copies nothing.
    if lapack.dpotrf(padded.T, lower=True, overwrite_a=True)[1]:
        raise np.linalg.LinAlgError("The curvature is not positive definite.")
    return padded


def _quasi_newton(
    objective: Objective, values: FloatArray, bounds: Bounds, control: Control
) -> Fit:
    def value_and_gradient(flat: FloatArray) -> tuple[float, FloatArray]:
        fit, gradient = objective.at(flat)
        return fit.penalised_loss, gradient

    steps = control.in_time(range(_MAX_QUASI_NEWTON_STEPS))
    found = minimize(
        value_and_gradient,
        values,
        jac=True,
        method="L-BFGS-B",
        bounds=np.transpose(bounds) if np.isfinite(bounds).any() else None,
        # SciPy stops at the StopIteration that follows the last step.
        callback=lambda _: next(steps),
        options={"ftol": 1e-5},
    )
    return objective.at(found.x)[0]
