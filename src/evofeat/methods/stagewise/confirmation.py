"""The model as plain numbers, and its confirmation on the rows that the search did not see."""

from typing import NamedTuple

import numpy as np

from evofeat.methods.base import FloatArray, Problem
from evofeat.methods.stagewise.candidates import Candidate
from evofeat.methods.stagewise.logistic import fit_logistic, score_covariances, wald_losses
from evofeat.methods.stagewise.prices import Prices
from evofeat.methods.stagewise.sampling import all_labels
from evofeat.methods.stagewise.stage import Stage


class Confirmed(NamedTuple):
    terms: list[Candidate]
    coefficients: FloatArray
    """In the order of a stage's design."""


def confirm(problem: Problem, stage: Stage, free: list[Candidate], prices: Prices) -> Confirmed:
    """Fit a model found on a sample to all the rows, and drop the terms that do not hold there."""
    labels, control, ridges = all_labels(problem), problem.control, stage.ridges
    coefficients = stage.fit.coefficients.copy()
    coefficients[:, 0] += labels.intercepts() - stage.labels.intercepts()
    # Single precision halves what is by far the largest array of the fit.
    design = np.ones((len(ridges), len(labels.y)), np.float32)
    for row, term in zip(design[1:], [*free, *stage.terms], strict=True):
        if control.expired:
            return Confirmed(list(stage.terms), coefficients)
        row[:] = term.standardised(problem.table.values(term.formula))
    coefficients = fit_logistic(design, labels, ridges, coefficients, control).coefficients
    if control.expired:
        return Confirmed(list(stage.terms), coefficients)

    covariances = score_covariances(design, labels, ridges, coefficients)
    own_prices = [prices.of([term.formula]) for term in stage.terms]
    kept, coefficients = _eliminate(coefficients, covariances, np.array(own_prices))
    if len(kept) < len(design):
        for new, old in enumerate(kept):
            design[new] = design[old]
        fit = fit_logistic(design[: len(kept)], labels, ridges[kept], coefficients, control)
        coefficients = fit.coefficients
    n_given = 1 + len(free)
    return Confirmed([stage.terms[i - n_given] for i in kept[n_given:]], coefficients)


def _eliminate(
    coefficients: FloatArray, covariances: FloatArray, prices: FloatArray
) -> tuple[np.ndarray, FloatArray]:
    """Backward elimination on the quadratic approximation, which needs no pass over the rows."""
    kept = np.arange(coefficients.shape[1])
    n_given = len(kept) - len(prices)
    while len(prices) > 1:
        worth = wald_losses(coefficients, covariances)[n_given:] - prices
        if worth.min() > 0:
            break
        i = n_given + int(worth.argmin())
        links = covariances[:, i] / covariances[:, i, [i]]
        coefficients = np.delete(coefficients - links * coefficients[:, [i]], i, axis=1)
        covariances = covariances - links[:, :, None] * covariances[:, [i]]
        covariances = np.delete(np.delete(covariances, i, axis=1), i, axis=2)
        kept, prices = np.delete(kept, i), np.delete(prices, i - n_given)
    return kept, coefficients
