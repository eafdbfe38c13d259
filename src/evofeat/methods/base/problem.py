"""The checked input of one fit."""

from dataclasses import dataclass

import numpy as np

from evofeat.engine import Control
from evofeat.methods.model import FloatArray, IntArray
from evofeat.table import Table


@dataclass(frozen=True)
class Problem:
    """What a search starts from. Without labels, ``y`` and ``classes`` are empty."""

    table: Table
    y: IntArray
    """Each row's position in ``classes``. Every class has at least one row."""
    classes: np.ndarray
    weights: FloatArray
    """Positive, with a mean of 1."""
    control: Control
    rng: np.random.Generator

    def seeds(self, count: int) -> list[int]:
        """One seed for each run, drawn before the runs are shared out."""
        return self.rng.integers(2**63, size=count).tolist()
