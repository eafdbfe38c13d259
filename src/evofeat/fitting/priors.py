"""The prior on the penalties' variances, which lets effects of one kind learn from each other.

Each variance has a scaled inverse chi-squared prior, about the geometric mean of its kind. Where
many columns matter a little that acts as a ridge, and where a few matter it leaves them free.
"""

import numpy as np

from evofeat.arrays import FloatArray
from evofeat.fitting.design import Block, Design, slices_of

FLAT = "flat"
"""The kind of a penalty that holds nothing back, and is not fitted."""
_FLAT_VARIANCE = 1e4
_FIRST = {FLAT: _FLAT_VARIANCE, "line": 0.1, "table": 0.05}
_FIRST_OTHERWISE = 0.01
LEAST_VARIANCE, MOST_VARIANCE = 1e-10, 100.0
_LARGEST_STEP, _OVER_RELAXATION = 10.0, 0.5
_DEGREES = {"line": 4.0, "table": 2.0, "smooth": 1.0, "rough": 1.0}
"""What the prior of each kind is worth, in weights."""
_TOLLS = dict.fromkeys(("product", "surface", "break"), 4.0)
"""For kinds that were chosen among many, the first degree of freedom counts so many times more.

As under Breiman's garrote, one that only just got in is then small, and matters little to a refit
that leaves it out.
"""


def first_variances(block: Block) -> FloatArray:
    return np.array([_FIRST.get(kind, _FIRST_OTHERWISE) for kind in block.kinds])


class Hyperprior:
    """Of all the penalties of a design, of which ``places`` has each block's."""

    def __init__(self, design: Design) -> None:
        blocks = design.blocks
        self.places = dict(zip(blocks, slices_of([len(b.kinds) for b in blocks]), strict=True))
        kinds = [kind for block in blocks for kind in block.kinds]
        self._penalties = np.zeros((design.width, len(kinds)))
        for block, place in self.places.items():
            self._penalties[design.places[block], place] = block.penalties
        names = list(dict.fromkeys(kinds))
        self._kinds = np.array([names.index(kind) for kind in kinds])
        self._degrees = np.array([_DEGREES.get(kind, 0.0) for kind in kinds])
        self._tolls = np.array([_TOLLS.get(kind, 0.0) for kind in kinds])
        self._is_fixed = np.array([kind == FLAT for kind in kinds])

    def updated(
        self, variances: FloatArray, rises: FloatArray, falls: FloatArray
    ) -> tuple[FloatArray, float]:
        """A Fellner-Schall step from the evidence's slopes, and about what it gains."""
        squares = variances**2 * (rises @ self._penalties)
        degrees = variances * (falls @ self._penalties)
        degrees += self._tolls * np.minimum(degrees, 1)
        logs = np.bincount(self._kinds, np.log(variances)) / np.bincount(self._kinds)
        scales = np.exp(logs)[self._kinds]
        squares, degrees = squares + self._degrees * scales, degrees + self._degrees
        ratios = squares / np.maximum(degrees, 1e-12) / variances
        ratios = ratios.clip(1 / _LARGEST_STEP, _LARGEST_STEP)
        # Plain steps creep. Near the optimum, longer ones are safe.
        ratios *= ratios.clip(0.5, 2) ** _OVER_RELAXATION
        updated = (variances * ratios).clip(LEAST_VARIANCE, MOST_VARIANCE)
        updated = np.where(self._is_fixed, variances, updated)
        gains = (squares / variances - degrees) * np.log(updated / variances) / 4
        return updated, float(np.abs(gains).max())
