"""What an output would add to a logistic model."""

import numpy as np

from evofeat.engine.measures.base import Measure

BASIS_BLOCK = 4
"""The kernel projects on this many basis vectors in one pass."""


class Gain(Measure):
    """The score test's estimate of the log-likelihood gained by adding the output as a term.

    The output is clipped to ``reach`` standard deviations from its mean and standardised to z.
    With g the ``residuals`` and h the ``curvature``, its gain is
    ``(z·g)² / (2 (z·hz - |basis z|² + ridge))``. The rows of ``basis`` span the model's terms,
    intercept included, so the denominator counts only the part of z that is new.
    """

    kernel = "gain.gain"

    def __init__(
        self,
        residuals: np.ndarray,
        curvature: np.ndarray,
        basis: np.ndarray,
        *,
        ridge: float,
        reach: float,
    ) -> None:
        padding = [np.zeros(len(residuals))] * (-len(basis) % BASIS_BLOCK)
        super().__init__(
            len(residuals),
            vectors=[residuals, curvature, *basis, *padding],
            n_blocks=-(-len(basis) // BASIS_BLOCK),
            ridge=float(ridge),
            reach=float(reach),
        )
