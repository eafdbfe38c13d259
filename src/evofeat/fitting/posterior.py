"""A linear model with Gaussian noise and priors: its weights, and the evidence for them.

Evidence is the logarithm of a marginal likelihood. Every array has a first axis for the scores,
which share their prior and are otherwise independent.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from evofeat.arrays import FloatArray, IntArray
from evofeat.fitting.compiled import kernels
from evofeat.fitting.linear import upper_root

# A weight whose prior has this many times the precision that the rows give it stays at zero.
_UNMOVED = 30.0


class Posterior:
    """``gram`` and ``pull`` are ``X'WX`` and ``X'Wz``, with the noise's precision as ``W``.

    Only the ``active`` weights are solved for, each in units of its prior deviation. ``first`` may
    be the posterior of the first weights alone, whose factorisation is then carried on.
    """

    def __init__(
        self,
        gram: FloatArray,
        pull: FloatArray,
        variances: FloatArray,
        first: "Posterior | None" = None,
    ) -> None:
        self._gram, self._pull, self.variances = gram, pull, variances
        self._diagonal = gram.diagonal(axis1=1, axis2=2)
        is_active = variances * self._diagonal.max(axis=0) * _UNMOVED > 1
        # The first is the intercept, however little the rows say.
        is_active[0] = True
        self._is_active, [self.active] = is_active, is_active.nonzero()
        self.deviations = deviations = np.sqrt(variances[self.active])
        n_known = len(first.active) if first else 0
        precisions = gram.take(self.active[n_known:], axis=1).take(self.active, axis=2)
        precisions *= deviations
        precisions *= deviations[n_known:, None]
        precisions.reshape(len(gram), -1)[:, n_known :: len(deviations) + 1] += 1
        self.roots: FloatArray = (
            _bordered(first.roots, precisions) if first else inverse_roots(precisions)
        )
        self.whitened_pull = self.whitened(pull[:, None])
        self.standardised = self.unwhitened(self.whitened_pull)
        self.weights = self.weights_from(self.standardised)

    def whitened(self, products: FloatArray) -> FloatArray:
        """Products with the weights, on the last axis, as those with an orthonormal basis."""
        return (products.take(self.active, axis=-1) * self.deviations) @ self.roots

    def unwhitened(self, coordinates: FloatArray) -> FloatArray:
        """The standardised weights that some coordinates in that basis stand for."""
        return (coordinates @ self.roots.swapaxes(1, 2))[:, 0]

    def weights_from(self, standardised: FloatArray) -> FloatArray:
        """All the weights, from the active ones in units of their prior deviations."""
        weights = np.zeros_like(self._pull)
        weights[:, self.active] = standardised * self.deviations
        return weights

    @cached_property
    def covariance(self) -> FloatArray:
        """Of the standardised weights."""
        return np.array([root @ root.T for root in self.roots])

    @cached_property
    def _spreads(self) -> FloatArray:
        return np.einsum("kij,kij->ki", self.roots, self.roots)

    @property
    def degrees_of_freedom(self) -> FloatArray:
        """For each weight, from 0 if the prior holds it to 1 for each score if it is free."""
        degrees = np.zeros(len(self.variances))
        degrees[self.active] = (1 - self._spreads).sum(axis=0)
        return degrees

    @property
    def evidence(self) -> float:
        """Over that of no weights at all."""
        return float((self.weights * self._pull).sum() / 2 + log_determinant(self.roots))

    def complexity(self, weights: FloatArray) -> float:
        """Occam's factor: the likelihood of a fit's weights, less the evidence.

        They are not ``self.weights``, a whole Newton step, which overshoots where rows are sure.
        """
        standardised = weights[:, self.active] / self.deviations
        return float((standardised**2).sum() / 2 - log_determinant(self.roots))

    def slopes(self, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Twice the evidence's derivative by each variance, as the first less the second."""
        is_idle = ~self._is_active
        rises, falls = np.zeros((2, len(is_idle)))
        rows = self._gram.compress(is_idle, axis=1)
        explained = self.whitened(rows)
        left = self._pull[:, is_idle] - (rows @ self.weights[..., None])[..., 0]
        rises[is_idle] = (left**2).sum(axis=0)
        falls[is_idle] = (self._diagonal[:, is_idle] - (explained**2).sum(axis=2)).sum(axis=0)
        rises[self.active] = (weights[:, self.active] ** 2).sum(axis=0) / self.deviations**4
        falls[self.active] = (1 - self._spreads).sum(axis=0) / self.deviations**2
        return rises, falls.clip(0)

    def among_active(self, columns: IntArray) -> IntArray:
        """The positions in ``active`` of those of some weights that are there."""
        return self.active.searchsorted(columns[self._is_active[columns]])


class Elimination:
    """A posterior in which groups of weights are held at zero, one after another.

    Each costs a step of Gaussian elimination, and not a factorisation.
    """

    def __init__(self, posterior: Posterior) -> None:
        self._posterior = posterior
        self._covariance, self._means = posterior.covariance.copy(), posterior.standardised.copy()

    @property
    def weights(self) -> FloatArray:
        return self._posterior.weights_from(self._means)

    def gains(self, groups: Sequence[IntArray]) -> FloatArray:
        """The evidence lost without each group of active weights, by the Savage-Dickey ratio."""
        sizes = [0, *map(len, groups)]
        members, ends = np.concatenate([np.empty(0, np.intp), *groups]), np.cumsum(sizes)
        gains, scratch = np.zeros(len(groups)), np.empty((max(sizes) + 1,) * 2)
        for covariance, means in zip(self._covariance, self._means, strict=True):
            kernels().add_gains(covariance, means, members, ends, scratch, gains)
        return gains

    def without(self, own: IntArray) -> tuple[FloatArray, float]:
        """The weights if some were held too, and what that would add to the loss."""
        moves, sizes = self._moves(own)
        weights = self._posterior.weights_from(self._means - (sizes @ moves)[:, 0])
        return weights, float((sizes**2).sum() / 2)

    def hold(self, own: IntArray) -> None:
        moves, sizes = self._moves(own)
        self._means -= (sizes @ moves)[:, 0]
        for covariance, move in zip(self._covariance, moves, strict=True):
            blas.dgemm(-1, move.T, move.T, 1, covariance.T, trans_b=True, overwrite_c=True)

    def _moves(self, own: IntArray) -> tuple[FloatArray, FloatArray]:
        """Independent directions that bring those weights to zero, and how far to go in each."""
        rows = self._covariance.take(own, axis=1)
        roots = inverse_roots(rows.take(own, axis=2))
        return roots.swapaxes(1, 2) @ rows, self._means[:, None, own] @ roots


def inverse_roots(matrices: FloatArray) -> FloatArray:
    """In their place: for each, the triangle that times its own transpose is its inverse."""
    matrices = np.ascontiguousarray(matrices, np.float64)
    for each in matrices:
        lapack.dtrtri(upper_root(each, in_place=True).T, lower=True, overwrite_c=True)
    return matrices


def _bordered(roots: FloatArray, rows: FloatArray) -> FloatArray:
    """``inverse_roots`` of matrices that have grown by some rows, and the same columns."""
    n_old, n_all = roots.shape[1], rows.shape[2]
    if n_old == n_all:
        return roots
    across = rows[..., :n_old] @ roots
    own = inverse_roots(rows[..., n_old:] - across @ across.swapaxes(1, 2))
    grown = np.zeros((len(roots), n_all, n_all))
    grown[:, :n_old, :n_old], grown[:, n_old:, n_old:] = roots, own
    grown[:, :n_old, n_old:] = roots @ (across.swapaxes(1, 2) @ -own)
    return grown


def log_determinant(triangles: FloatArray) -> float:
    """Of all of them together."""
    return float(np.log(triangles.diagonal(axis1=1, axis2=2)).sum())
