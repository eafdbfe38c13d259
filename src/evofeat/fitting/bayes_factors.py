"""The evidence for a block of weights whose prior variances are not known."""

import math
from functools import lru_cache

import numpy as np
from scipy.linalg import lapack

from evofeat.arrays import FloatArray
from evofeat.fitting.priors import LEAST_VARIANCE, MOST_VARIANCE

LARGEST_SCALE = 10.0
_N_SCALES = 12


class PriorGrid:
    """Each of a block's penalties alone, and all together, with variances from ``least`` up."""

    def __init__(self, penalties: FloatArray, least: float) -> None:
        self._least, self._mixes = least, _mixes(penalties.shape[1])
        deviations = np.ones((len(self._mixes), len(penalties) + 1))
        np.sqrt(self._mixes.dot(penalties.T), out=deviations[:, :-1])
        self._products = deviations[:, None, :, None] * deviations[:, None, None]

    def bayes_factor(
        self, bordered: FloatArray, most: float = LARGEST_SCALE
    ) -> tuple[float, FloatArray]:
        """Its logarithm, averaged over the priors, and the likeliest of them.

        ``bordered`` has, for each score, the information about the weights and a last row for their
        pull. Householder's method makes that tridiagonal, with the pull along the last axis, so
        that every variance then costs only one pass down the diagonal.
        """
        scales, size = _scales(min(self._least, most / 100), most), bordered.shape[1]
        problems = (bordered * self._products).reshape(-1, size, size)
        bands = np.empty((2, 1, len(problems), size - 1))
        for n, problem in enumerate(problems):
            _, diagonal, bands[1, 0, n], *_ = lapack.dsytrd(problem.T, overwrite_a=True)
            bands[0, 0, n] = diagonal[:-1]
        diagonals, others = bands * scales
        fits, others[..., -1] = others[..., -1] * bands[1, ..., -1], 0
        # All of them, end to end, are one tridiagonal matrix.
        pivots = lapack.dpttrf(diagonals.ravel() + 1, others.ravel()[:-1])[0].reshape(others.shape)
        doubled = fits / pivots[..., -1] - np.add.reduce(np.log(pivots), axis=2)
        evidence = np.add.reduce(doubled.reshape(-1, len(bordered)), axis=1) / 2
        peak = evidence.item(best := int(evidence.argmax()))
        gain = peak + math.log(np.add.reduce(np.exp(evidence - peak)) / len(evidence))
        scale, mix = divmod(best, len(self._mixes))
        variances = (scales.item(scale) * max(own, 0.01) for own in self._mixes[mix].tolist())
        return gain, np.array([min(max(own, LEAST_VARIANCE), MOST_VARIANCE) for own in variances])


@lru_cache
def _scales(least: float, most: float) -> FloatArray:
    return least * (most / least) ** (np.arange(_N_SCALES) / (_N_SCALES - 1))[:, None, None]


@lru_cache
def _mixes(n_penalties: int) -> FloatArray:
    return np.vstack([np.eye(n_penalties), np.ones((int(n_penalties > 1), n_penalties))])
