"""What effects are about, on the rows searched: quantities, which have an order, and categories."""

import math
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from evofeat.arrays import FloatArray, IntArray
from evofeat.formula import Formula, operators_in
from evofeat.formula.postfix import Level
from evofeat.search.effects.rounding import roundest

_TAIL_SHARE = 0.015
_TAIL_ROWS = 6
_ROWS_PER_SUPPORT = 100


class Points(NamedTuple):
    """Some values of a variable. A level is its position, and a gap has the fill for a value."""

    values: np.ndarray
    gaps: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Category:
    subject: Formula
    levels: tuple[Level, ...]
    codes: IntArray
    """Each row's position in ``levels``, or one more for a level with too few rows."""
    price: float = 0.0
    direction: int = 0

    @property
    def measure(self) -> Formula:
        return self.subject

    @cached_property
    def columns(self) -> frozenset[str]:
        return frozenset(self.subject.columns)

    @property
    def points(self) -> Points:
        return Points(self.codes)

    @cached_property
    def counts(self) -> IntArray:
        return np.bincount(self.codes, minlength=len(self.levels) + 1)


@dataclass(frozen=True, eq=False)
class Quantity:
    """A column, or something made of columns."""

    subject: Formula
    """As a person would write it."""
    measure: Formula
    """As the model computes it, with its divisors kept from zero."""
    values: FloatArray
    price: float = 0.0
    direction: int = 0
    """The way that its effect must go, if not 0."""
    gaps: np.ndarray | None = None
    is_date: bool = False
    is_share: bool = False
    """A ratio of like columns, such as a loan's share of a price."""
    _knots: dict[int, FloatArray] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def columns(self) -> frozenset[str]:
        return frozenset(self.subject.columns)

    @property
    def points(self) -> Points:
        return Points(self.values, self.gaps)

    @cached_property
    def _tally(self) -> tuple[FloatArray, IntArray, IntArray]:
        return np.unique(self.values, return_inverse=True, return_counts=True)

    @property
    def distinct(self) -> FloatArray:
        return self._tally[0]

    @property
    def ranks(self) -> IntArray:
        """Each row's position in ``distinct``."""
        return self._tally[1]

    @property
    def counts(self) -> IntArray:
        return self._tally[2]

    @cached_property
    def below(self) -> FloatArray:
        """The share of the rows up to each distinct value."""
        return np.cumsum(self.counts) / len(self.values)

    @property
    def extremes(self) -> tuple[float, float]:
        return float(self.distinct[0]), float(self.distinct[-1])

    @property
    def is_usable(self) -> bool:
        """It varies by more than rounding does, and a product of two such is still finite."""
        low, high = self.extremes
        return 1e-12 * max(abs(low), abs(high), 1e-130) < high - low < 1e150

    @cached_property
    def spread(self) -> float:
        """The range of most rows."""
        low, high = self.quantiles([0.1, 0.9])
        return float(high - low) or self.extremes[1] - self.extremes[0]

    def quantiles(self, shares: list[float] | FloatArray) -> FloatArray:
        return self.distinct.take(np.searchsorted(self.below, shares), mode="clip")

    def knots(self, count: int) -> FloatArray:
        """Round numbers near the quantiles and in the tails, from end to end of the values."""
        if count not in self._knots:
            self._knots[count] = self._placed(count)
        return self._knots[count]

    def _placed(self, count: int) -> FloatArray:
        distinct, n_rows = self.distinct, len(self.values)
        if len(distinct) <= count + 2:
            # Rare values share a knot, or the curve could pass through each of their rows.
            least = min(_TAIL_ROWS, 1 + n_rows // _ROWS_PER_SUPPORT)
            is_knot = np.diff(np.cumsum(np.minimum(self.counts, least)) // least, prepend=-1) > 0
            is_knot[-1] = True
            return np.array([self._tidy(value) for value in distinct[is_knot].tolist()])
        # A value that many rows share takes only one knot.
        masses = np.cumsum(np.minimum(self.counts, n_rows / count / 2))
        has_tails = _TAIL_SHARE * n_rows >= _TAIL_ROWS and 3 * _TAIL_SHARE * count < 1
        ends = masses.searchsorted(_spans(count, has_tails) * masses[-1])
        inner = [self.round_between(*span) for span in distinct.take(ends, mode="clip").tolist()]
        low, high = self.extremes
        inner = sorted({knot for knot in inner if low < knot < high})
        # The end knots may lie a little outside, but not below zero if no value does.
        under, over = ([*inner, high][0] - low) / 5, (high - [low, *inner][-1]) / 5
        first = -self.round_between(-low, -max(low - under, low / 2 if low > 0 else -np.inf))
        return np.array([first + 0.0, *inner, self.round_between(high, high + over)])

    def round_between(self, low: float, high: float) -> float:
        """Both ends included. It is a whole number where all the values are, if one fits."""
        if self._is_whole and math.ceil(low) <= high:
            return roundest(float(math.ceil(low)), math.floor(high) + 0.5) // 1
        # A float32's 2.9 is a little more than 2.9.
        slack = min(1e-7 * max(abs(low), abs(high)), self._least_gap / 100)
        return roundest(low - slack, high + slack) if high > low else self._tidy(low)

    def cut_between(self, last: float, next_one: float) -> float:
        """A number that parts two values, in float32 too."""
        if self._is_whole and last % 1 == 0 and (not self.is_date or next_one - last >= 1):
            return last
        quarter = (next_one - last) / 4
        return roundest(last + quarter, next_one - quarter)

    @cached_property
    def _is_whole(self) -> bool:
        return self.is_date or not (self.distinct % 1).any()

    def _tidy(self, value: float) -> float:
        """Without the last digits of a float32 or a quotient, which mean nothing."""
        slack = min(self._least_gap / 1000, 1e-4 * abs(value))
        return roundest(value - slack, value + slack) if slack and value % 1 else value

    @cached_property
    def _least_gap(self) -> float:
        return float(np.diff(self.distinct).min())


@cache
def _spans(count: int, has_tails: bool) -> FloatArray:
    """For each inner knot, the shares of the rows between which it may lie."""
    shares, slacks = np.linspace(0, 1, count)[1:-1], np.full(count - 2, 0.3 / count)
    if has_tails:
        shares = np.r_[_TAIL_SHARE, shares, 1 - _TAIL_SHARE]
        slacks = np.r_[_TAIL_SHARE / 3, slacks, _TAIL_SHARE / 3]
    return np.c_[shares - slacks, shares + slacks]


Variable = Quantity | Category
About = tuple[Variable, ...]
"""What an effect is about: one variable, or two."""


def columns_of(about: About) -> frozenset[str]:
    return about[0].columns if len(about) == 1 else frozenset().union(*(v.columns for v in about))


def is_made(about: About) -> bool:
    """Whether it is a quantity of several columns."""
    return len(about) == 1 and len(about[0].columns) > 1


def is_sum(about: About) -> bool:
    return is_made(about) and operators_in(about[0].subject) <= {"add", "sub"}
