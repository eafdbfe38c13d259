"""What a block would add to a fitted model, and how much that depends on which rows were drawn."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from evofeat.arrays import FloatArray
from evofeat.fitting.additive import AdditiveFit
from evofeat.fitting.design import Block, Design
from evofeat.fitting.posterior import inverse_roots, log_determinant
from evofeat.fitting.priors import LEAST_VARIANCE, MOST_VARIANCE

_N_SCALES = 12
_LARGEST_SCALE = 10.0


class Appraisal(NamedTuple):
    block: Block
    gain: float
    """The logarithm of a Bayes factor."""
    variances: FloatArray
    """The likeliest for the block's penalties."""
    information: FloatArray
    pull: FloatArray
    """Both of the block's weights, beyond what the rest of the model can imitate."""
    imitation: FloatArray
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
        self._whitened = self._fit.posterior.whitened(self._fit.pull[:, None])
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
        imitation = posterior.whitened(across)
        information = whole - imitation @ imitation.swapaxes(1, 2)
        pull = fit.pull_on(Design([block]))[:, None] - self._whitened @ imitation.swapaxes(1, 2)
        found = bayes_factor(block.penalties, information, pull, self._least)
        beside = Appraisal(block, *found, information, pull, imitation)
        if not (rivals and len(freed := posterior.among_active(fit.design.columns_of(rivals)))):
            return beside
        rows = posterior.roots.take(freed, axis=1)
        roots = inverse_roots(rows @ rows.swapaxes(1, 2))
        theirs = rows.swapaxes(1, 2) @ roots
        released, held = imitation @ theirs, self._whitened @ theirs
        information = information + released @ released.swapaxes(1, 2)
        pull = pull + held @ released.swapaxes(1, 2)
        most = max(_LARGEST_SCALE, *(float(fit.variances[rival].max()) for rival in rivals))
        gain, variances = bayes_factor(block.penalties, information, pull, self._least, most)
        gain += refund - float((held**2).sum()) / 2 + log_determinant(roots)
        instead = Appraisal(block, gain, variances, information, pull, imitation, theirs)
        return instead if gain > beside.gain else beside

    def resampled(self, found: Appraisal) -> Resampled:
        """From what each row would gain, as in Vuong's test."""
        fit, block = self._fit, found.block
        prior = np.diag(1 / (block.penalties @ found.variances))
        weights = np.linalg.solve(found.information + prior, found.pull.swapaxes(1, 2))
        move = -weights.swapaxes(1, 2) @ found.imitation
        if found.freed is not None:
            move -= (self._whitened + move) @ found.freed @ found.freed.swapaxes(1, 2)
        own = block.scores(weights[..., 0])
        change = fit.beyond_levels(own + fit.design.scores(fit.posterior.unwhitened(move)))
        gains = (change * (self._residuals - fit.curvature * change / 2)).sum(axis=0)
        spread = np.sqrt(((gains - gains.mean()) ** 2 / fit.outcome.copies).sum())
        return Resampled(float(spread), float((fit.curvature * own**2).sum() / 2))


def bayes_factor(
    penalties: FloatArray,
    information: FloatArray,
    pull: FloatArray,
    least: float,
    most: float = _LARGEST_SCALE,
) -> tuple[float, FloatArray]:
    """Averaged over which penalties are at work, and over variances from ``least`` to ``most``.

    Householder's method makes each problem tridiagonal, with the pull along its last axis, so that
    every variance then costs only one pass down the diagonal.
    """
    scales, mixes = _scales(min(least, most / 100), most), _mixes(penalties.shape[1])
    n_scores, size = len(information), len(penalties)
    bordered = np.zeros((n_scores, size + 1, size + 1))
    bordered[:, :size, :size], bordered[:, size:, :size] = information, pull
    # What rounding leaves in a direction that the model already has is not evidence.
    bordered.reshape(n_scores, -1)[:, : -1 : size + 2] += 1e-9 / least
    deviations = np.ones((len(mixes), 1, 1, size + 1))
    deviations[:, 0, 0, :size] = np.sqrt(mixes @ penalties.T)
    problems = (bordered * deviations * deviations.swapaxes(2, 3)).reshape(-1, size + 1, size + 1)
    diagonals, others = np.empty((2, len(problems), size))
    for n, problem in enumerate(problems):
        _, diagonal, others[n], *_ = lapack.dsytrd(problem.T, overwrite_a=True)
        diagonals[n] = diagonal[:size]
    squares, others[:, -1] = others[:, -1] ** 2, 0
    # All of them, end to end, are one tridiagonal matrix.
    scaled = (np.outer(scales, each).ravel() for each in (diagonals, others))
    pivots = lapack.dpttrf(1 + next(scaled), next(scaled)[:-1])[0].reshape(_N_SCALES, -1, size)
    doubled = scales[:, None] * squares / pivots[..., -1] - np.log(pivots).sum(axis=2)
    evidence = doubled.reshape(_N_SCALES, len(mixes), n_scores).sum(axis=2).T / 2
    best, scale = divmod(int(evidence.argmax()), _N_SCALES)
    variances = scales[scale] * np.maximum(mixes[best], 0.01)
    peak = evidence.max()
    gain = float(peak + np.log(np.exp(evidence - peak).sum() / evidence.size))
    return gain, np.minimum(np.maximum(variances, LEAST_VARIANCE), MOST_VARIANCE)


@lru_cache
def _scales(least: float, most: float) -> FloatArray:
    return least * (most / least) ** (np.arange(_N_SCALES) / (_N_SCALES - 1))


@lru_cache
def _mixes(n_penalties: int) -> FloatArray:
    """Each penalty alone, and all together."""
    return np.vstack([np.eye(n_penalties), np.ones((int(n_penalties > 1), n_penalties))])
