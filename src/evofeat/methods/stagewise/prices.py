"""What a formula must earn, in units of log-likelihood."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from evofeat.formula import Formula, fold


@dataclass(frozen=True)
class Prices:
    per_node: float
    per_term: float = 0.0

    def of_size(self, size: Any) -> Any:
        return self.per_node * size + self.per_term

    def of(self, formulas: Iterable[Formula]) -> float:
        return sum(self.of_size(formula.size) for formula in formulas)


@dataclass(frozen=True)
class Choices:
    """How much there is to choose from, and so how much of a fit may be luck."""

    n_leaves: int
    n_functions: int
    n_classes: int

    def ordinary_prices(self, n_rows: int, unexplained: float) -> Prices:
        """Low enough to admit the many small gains of which an accurate model is made.

        They rise with the share of the loss left ``unexplained``, as that is what chance feeds on,
        and with the rows, or a long table would fill the model with gains too small to matter.
        """
        growth = max(1, n_rows / 500) ** 0.15
        per_choice = math.log(self.n_leaves + self.n_functions)
        return Prices((0.05 + 0.3 * unexplained) * growth * per_choice)

    def strict_prices(self) -> Prices:
        """About ``chance``, in the form that the engine can charge."""
        return Prices((math.log(self.n_leaves) + 1) / 2, math.log(self.n_leaves) / 2 + self._margin)

    def chance(self, formula: Formula) -> float:
        """A gain that formulas of this shape seldom reach on random labels.

        Each passes a gain of g with a chance near exp(-g), so it is the log of their number.
        """
        return self._margin + fold(
            formula,
            lambda _: math.log(self.n_leaves),
            lambda _: 1.0,
            lambda _, operands: math.log(self.n_functions) / 2 + sum(operands),
        )

    @property
    def _margin(self) -> float:
        # Each class past the second is one more weight with which to fit the noise.
        return 2.5 + self.n_classes - 2
