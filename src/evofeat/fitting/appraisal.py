"""What a block would add to a fitted model, and how much that depends on which rows were drawn."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evofeat.arrays import FloatArray
from evofeat.fitting.additive import AdditiveFit
from evofeat.fitting.bayes_factors import LARGEST_SCALE, PriorGrid
from evofeat.fitting.design import Block, Design
from evofeat.fitting.posterior import inverse_roots, log_determinant


class Appraisal(NamedTuple):
    block: Block
    gain: float
    """The logarithm of a Bayes factor."""
    variances: FloatArray
    """The likeliest for the block's penalties."""
    bordered: FloatArray
    """The information about its weights beyond the rest of the model, and then their pull."""
    imitation: FloatArray
    """The model's of each of those weights' columns, and then of the outcome, whitened."""
    freed: FloatArray | None = None
    """The directions of the rivals, if it takes their place."""

    @property
    def replaces(self) -> bool:
        return self.freed is not None


class Resampled(NamedTuple):
    """How a gain varies over bootstrap resamples of the rows, by the delta method."""

    spread: float
    size: float
    """How much the block would carry, in log-likelihood."""


class Appraiser:
    """Blocks may join and leave the fit meanwhile, but it must not take a step."""

    def __init__(self, fit: AdditiveFit) -> None:
        self._fit, self._least = fit, 1 / fit.curvature.sum(axis=1).max()
        self.follow()

    def follow(self) -> None:
        """To be called when the fit's blocks have changed."""
        self._whitened = self._fit.posterior.whitened_pull
        self.__dict__.pop("_residuals", None)

    @cached_property
    def _residuals(self) -> FloatArray:
        fit = self._fit
        fitted = fit.beyond_levels(fit.design.scores(fit.posterior.weights))
        return fit.working - fit.curvature * fitted

    def of(self, block: Block, rivals: Sequence[Block] = (), refund: float = 0.0) -> Appraisal:
        """Beside all that is in the model or, if that is better, in the place of ``rivals``.

        ``refund`` is what would be saved by their leaving.
        """
        fit, posterior = self._fit, self._fit.posterior
        whole, across = fit.sums_with((block,))
        imitation = np.concatenate([posterior.whitened(across), self._whitened], axis=1)
        bordered = np.zeros((len(whole), size := imitation.shape[1], size))
        bordered[:, :-1, :-1], bordered[:, -1, :-1] = whole, fit.pull_on(Design([block]))
        # What rounding leaves in a direction that the model already has is not evidence.
        bordered.reshape(len(whole), -1)[:, :: size + 1] += 1e-9 / self._least
        bordered -= imitation @ imitation.swapaxes(1, 2)
        priors = PriorGrid(block.penalties, self._least)
        beside = Appraisal(block, *priors.bayes_factor(bordered), bordered, imitation)
        if not (rivals and len(freed := posterior.among_active(fit.design.columns_of(rivals)))):
            return beside
        rows = posterior.roots.take(freed, axis=1)
        roots = inverse_roots(rows @ rows.swapaxes(1, 2))
        theirs = rows.swapaxes(1, 2) @ roots
        released = imitation @ theirs
        released = released @ released.swapaxes(1, 2)
        most = max(LARGEST_SCALE, *(max(fit.variances[rival].tolist()) for rival in rivals))
        gain, variances = priors.bayes_factor(bordered := bordered + released, most)
        gain += refund - float(released[:, -1, -1].sum()) / 2 + log_determinant(roots)
        instead = Appraisal(block, gain, variances, bordered, imitation, theirs)
        return instead if gain > beside.gain else beside

    def resampled(self, found: Appraisal) -> Resampled:
        """From what each row would gain, as in Vuong's test."""
        fit, block = self._fit, found.block
        prior = np.diag(1 / (block.penalties @ found.variances))
        information, pull = found.bordered[:, :-1, :-1], found.bordered[:, -1, :-1, None]
        weights = np.linalg.solve(information + prior, pull).astype(np.float64)
        move = -weights.swapaxes(1, 2) @ found.imitation[:, :-1]
        if found.freed is not None:
            move -= (self._whitened + move) @ found.freed @ found.freed.swapaxes(1, 2)
        own = block.scores(weights[..., 0])
        others = fit.design.scores(fit.posterior.weights_from(fit.posterior.unwhitened(move)))
        change = fit.beyond_levels(own + others)
        gains = (change * (self._residuals - fit.curvature * change / 2)).sum(axis=0)
        spread = np.sqrt(((gains - gains.mean()) ** 2 / fit.outcome.copies).sum())
        return Resampled(float(spread), float((fit.curvature * own**2).sum() / 2))
