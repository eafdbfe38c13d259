"""The bases of curves, tables and pairs, with their penalties.

A curve is a line plus cosines over its knots. Brownian motion and its integral are both nearly
diagonal in those, with variances that fall as powers of the frequency.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from evofeat.arrays import FloatArray
from evofeat.fitting.design import Block, Strands
from evofeat.fitting.priors import FLAT
from evofeat.search.effects import tuning
from evofeat.search.effects.variables import About, Category, Points, Quantity, Variable

Breaks = tuple[float, ...]

# The powers of the frequency by which variances fall.
_SMOOTH, _ROUGH, _PAIRED = 4.0, 2.5, 3.0
_LEAST_WAVE = 0.1


class Side(NamedTuple):
    """How a variable's points become columns: by knots, by its first levels, or by its gaps."""

    knots: FloatArray | None = None
    n_levels: int = 0

    def strands(self, points: Points) -> Strands:
        if self.knots is not None:
            return Strands.of_knots(points.values, self.knots)
        if self.n_levels:
            return Strands.of_levels(np.minimum(points.values, self.n_levels), self.n_levels + 1)
        assert points.gaps is not None
        return Strands.of_levels(points.gaps, 2)


@dataclass(frozen=True, eq=False)
class Piece(Block):
    """A block of an effect, which can also be evaluated away from the rows."""

    sides: tuple[Side, ...]
    is_break: bool = False

    def at(self, points: list[Points]) -> FloatArray:
        """Weights by points."""
        strands = (side.strands(own) for side, own in zip(self.sides, points, strict=True))
        return reduce(Strands.times, strands).scores(self.basis.T)


def n_knots(n_rows: int) -> int:
    return min(max(round(2.1 * n_rows**0.25), 4), 24)


def main_pieces(variable: Variable) -> list[Piece]:
    if isinstance(variable, Category):
        return [_table(variable, len(variable.levels))]
    pieces = [_curve(variable, variable.knots(n_knots(len(variable.values))))]
    if variable.gaps is not None:
        pieces.append(_piece(variable, Side(), np.c_[[0.0, 2.0]], np.ones((1, 1)), ("gap",)))
    return pieces


def given_piece(quantity: Quantity) -> Piece:
    knots = np.array(quantity.extremes)
    return _piece(quantity, Side(knots), np.c_[[0.0, 1.0]], np.ones((1, 1)), (FLAT,), 1)


def break_piece(quantity: Quantity, knots: list[float]) -> Piece:
    """A ramp between each two knots: one for a step, and two that meet for a bend."""
    ramps = np.tri(len(knots), len(knots) - 1, -1)
    kinds = ("break",) * (len(knots) - 1)
    piece = _piece(quantity, Side(np.array(knots)), ramps, np.eye(len(kinds)), kinds, len(kinds))
    return replace(piece, is_break=True)


def pair_piece(
    about: About, breaks: Sequence[Breaks], side_of: Callable[[Variable, int, Breaks], Piece]
) -> Piece:
    """The products of two centred bases. ``breaks`` are the knots of each side's own steps."""
    sizes = list(map(full_size, about))
    fewer = min(*sizes, int(tuning.PAIR_CELLS**0.5))
    a, b = (
        side_of(variable, min(size, tuning.PAIR_CELLS // fewer), own)
        for variable, size, own in zip(about, sizes, breaks, strict=True)
    )
    return _crossed(a, b)


def pair_step(side: int, step: Piece, other: Piece) -> Piece:
    """A step in one variable of a pair, whose height depends on the other."""
    own = replace(step, penalties=np.ones((1, 2)))
    return replace(_crossed(*((other, own) if side else (own, other))), is_break=True)


def _crossed(a: Piece, b: Piece) -> Piece:
    strands, basis = a.strands.times(b.strands), _kronecker(a.basis, b.basis)
    penalties = (a.penalties[:, None] * b.penalties).reshape(-1, 2)
    is_used = (penalties > 0.007 * penalties.max(axis=0)).any(axis=1)
    basis, penalties = _centred(strands, basis[:, is_used]), penalties[is_used]
    n_kinds = 1 if np.array_equal(*penalties.T) else 2
    kinds = ("product", "surface")[:n_kinds]
    return Piece(strands, basis, penalties[:, :n_kinds], kinds, a.sides + b.sides)


def _kronecker(a: FloatArray, b: FloatArray) -> FloatArray:
    return (a[:, None, :, None] * b[:, None]).reshape(len(a) * len(b), -1)


def full_size(variable: Variable) -> int:
    if isinstance(variable, Category):
        return min(len(variable.levels), tuning.MOST_PAIRED_LEVELS)
    return min(len(variable.distinct), n_knots(len(variable.values)))


def pair_side(variable: Variable, size: int, breaks: Breaks) -> Piece:
    """With two penalties: for its plainest part, and for all of it."""
    if isinstance(variable, Category):
        table = _table(variable, full_size(variable))
        return replace(table, penalties=np.tile(table.penalties * 2, 2))
    own = variable.knots(size)
    knots = np.union1d(own, breaks)
    steps = [(knots > low).astype(float) for low in breaks[::2]]
    waves = [np.interp(knots, own, wave) for wave in _cosines(variable, own).T] * (len(own) > 2)
    basis = np.column_stack([_line(knots), *steps, *waves])
    plain = np.r_[1.0, [1.0] * len(steps), [0.0] * len(waves)]
    decay = np.arange(1, len(waves) + 1) ** -_PAIRED
    whole = np.r_[float(not waves), [1.0] * len(steps), decay]
    return _piece(variable, Side(knots), basis, np.c_[plain, whole], ("", ""), 1 + len(steps))


def _curve(quantity: Quantity, knots: FloatArray) -> Piece:
    if len(knots) == 2:
        return _piece(quantity, Side(knots), np.c_[[0.0, 2.0]], np.ones((1, 1)), ("line",))
    frequencies = np.arange(1.0, len(knots))
    penalties = np.zeros((len(knots), 3))
    penalties[0, 0] = 1
    penalties[1:, 1], penalties[1:, 2] = frequencies**-_SMOOTH, frequencies**-_ROUGH
    basis = np.column_stack([_line(knots), _cosines(quantity, knots)])
    return _piece(quantity, Side(knots), basis, penalties, ("line", "smooth", "rough"), 1)


def _table(category: Category, n_levels: int) -> Piece:
    has_others = n_levels < len(category.levels)
    basis = np.eye(n_levels + 1, n_levels + has_others)
    kind = "table" if n_levels > 2 else "line"
    penalties = np.full((basis.shape[1], 1), 1.0 if n_levels > 2 else 2.0)
    return _piece(category, Side(n_levels=n_levels), basis, penalties, (kind,))


def _line(knots: FloatArray) -> FloatArray:
    return (knots - knots[0]) / (knots[-1] - knots[0])


def _cosines(quantity: Quantity, knots: FloatArray) -> FloatArray:
    """Two knots are near each other if few rows lie between them, and few other knots."""
    middles = quantity.below - quantity.counts / len(quantity.values) / 2
    ranks = _line(np.interp(knots, quantity.distinct, middles))
    places = (ranks + np.linspace(0, 1, len(knots))) / 2
    return np.cos(np.pi * np.outer(places, np.arange(1, len(knots))))


def _piece(
    variable: Variable,
    side: Side,
    basis: FloatArray,
    penalties: FloatArray,
    kinds: tuple[str, ...],
    n_lines: int = 0,
) -> Piece:
    """If the basis starts with some lines or ramps, it is standardised, and the rest are waves."""
    strands = side.strands(variable.points)
    if not n_lines:
        return Piece(strands, _centred(strands, basis), penalties, kinds, (side,))
    gram = strands.products(strands, np.full((1, strands.n_rows), 1 / strands.n_rows))[0]
    basis = basis - gram.sum(axis=0) @ basis
    # A wave must not grow large where rows are few, or it would pass through each of them.
    floors = np.where(np.arange(basis.shape[1]) < n_lines, 0.1 / strands.n_rows, _LEAST_WAVE)
    basis /= np.sqrt(np.maximum((basis * (gram @ basis)).sum(axis=0), floors))
    return Piece(strands, basis, penalties, kinds, (side,))


def _centred(strands: Strands, basis: FloatArray) -> FloatArray:
    """A row's columns add up to 1, so taking from all of them takes as much from its score."""
    return basis - strands.sums(np.full((1, strands.n_rows), 1 / strands.n_rows)) @ basis
