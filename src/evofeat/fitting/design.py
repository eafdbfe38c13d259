"""The design matrix of an additive model, which is never formed.

A row touches one level of a category or two neighbouring knots of a curve, so all products of the
design are joint histograms. A small dense basis then turns knots and levels into weights.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from evofeat.arrays import FloatArray, IntArray
from evofeat.engine.strands import CELL, STRAND
from evofeat.fitting.compiled import kernels
from evofeat.fitting.threads import shared

_WORK_OF_A_BAND, _MOST_BANDS = 1_000_000, 8


class _Strand(NamedTuple):
    """A ``STRAND``. Its cells are kept alive by ``Strands.cells``."""

    address: int
    start: int
    step: int
    has_upper: bool


class Strands:
    """A sparse matrix. In each row, a strand has two values, in neighbouring columns."""

    def __init__(self, cells: list[np.ndarray], strands: list[_Strand], width: int) -> None:
        self.cells, self._strands, self.width, self.n_rows = cells, strands, width, len(cells[0])
        self._table = np.array(strands, STRAND)
        self._for_kernels = self._table.ctypes.data, len(strands)

    @classmethod
    def _of(cls, cells: list[np.ndarray], width: int, has_upper: bool, step: int = 1) -> "Strands":
        return cls(cells, [_Strand(own.ctypes.data, 0, step, has_upper) for own in cells], width)

    @classmethod
    def of_levels(cls, codes: IntArray, n_levels: int) -> "Strands":
        cells = np.zeros(len(codes), CELL)
        cells["column"], cells["lower"] = codes, 1
        return cls._of([cells], n_levels, False)

    @classmethod
    def of_knots(cls, x: FloatArray, knots: FloatArray) -> "Strands":
        """The linear B-splines: straight between the knots, and flat beyond them."""
        made = cls._of([np.empty(len(x), CELL)], len(knots), True)
        x, knots = (np.ascontiguousarray(each, np.float64) for each in (x, knots))
        kernels().place(x, knots, made._strands[0].address)
        return made

    @classmethod
    def beside(cls, parts: Sequence["Strands"]) -> "Strands":
        """No cell is copied."""
        strands, width = [], 0
        for part in parts:
            strands += [_Strand(own[0], own.start + width, *own[2:]) for own in part._strands]
            width += part.width
        return cls([cells for part in parts for cells in part.cells], strands, width)

    def times(self, other: "Strands") -> "Strands":
        """Each of these columns times each of the other's. Both must have one strand."""
        [ours], [theirs], made = self.cells, other.cells, []
        columns = ours["column"] * other.width + theirs["column"]
        for side, name in enumerate(("lower", "upper")[: 1 + self._strands[0].has_upper]):
            made.append(cells := np.empty(self.n_rows, CELL))
            np.add(columns, side * other.width, out=cells["column"])
            np.multiply(ours[name], theirs["lower"], out=cells["lower"])
            np.multiply(ours[name], theirs["upper"], out=cells["upper"])
        return self._of(made, self.width * other.width, other._strands[0].has_upper)

    def sums(self, vectors: FloatArray) -> FloatArray:
        """``vectors @ self``."""
        return _ONES.products(self, vectors)[:, 0]

    def scores(self, weights: FloatArray) -> FloatArray:
        """``weights @ self.T``."""
        padded = np.zeros((len(weights), self.width + 1))
        padded[:, :-1] = weights
        out = np.zeros((len(weights), self.n_rows))
        kernels().add_scores(*self._for_kernels, padded, out)
        return out

    def products(self, other: "Strands", weights: FloatArray) -> FloatArray:
        """``self.T @ diag(w) @ other``, for each ``w`` of ``weights``."""
        out = np.zeros((len(weights), self.width + 1, other.width + 1))
        both = *self._for_kernels, *other._for_kernels
        kernels().add_products(*both, np.ascontiguousarray(weights), out)
        out = out[:, :-1, :-1]
        return out + out.swapaxes(1, 2) if other is self else out


_ONES = Strands._of([np.array([(1, 0, 0)], CELL)], 1, False, step=0)


@dataclass(frozen=True, eq=False)
class Block:
    """Some weights of a model, which are independent and Gaussian before the rows are seen."""

    strands: Strands
    basis: FloatArray
    """From the weights to the columns of ``strands``, such that each has a mean of zero."""
    penalties: FloatArray
    """Weights by penalties: the prior variance that each gives to each weight, per unit."""
    kinds: tuple[str, ...]
    """Of the penalties. Those of one kind are expected to have variances of a like size."""

    def scores(self, weights: FloatArray) -> FloatArray:
        return self.strands.scores(weights @ self.basis.T)


class Design:
    """Blocks side by side. Its columns are their weights."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = tuple(blocks)
        self._columns = slices_of([block.basis.shape[0] for block in blocks])
        self.places = dict(zip(blocks, slices_of([b.basis.shape[1] for b in blocks]), strict=True))
        self.width = self.places[blocks[-1]].stop

    @cached_property
    def strands(self) -> Strands:
        parts = [block.strands for block in self.blocks]
        return Strands.beside(parts) if len(parts) > 1 else parts[0]

    def columns_of(self, blocks: Sequence[Block]) -> IntArray:
        places = map(self.places.__getitem__, blocks)
        return np.concatenate([np.arange(place.start, place.stop) for place in places])

    def sums(self, vectors: FloatArray) -> FloatArray:
        return self.in_weights(self.strands.sums(vectors))

    def scores(self, weights: FloatArray) -> FloatArray:
        parts = [weights[:, place].dot(block.basis.T) for block, place in self.places.items()]
        return self.strands.scores(np.concatenate(parts, axis=1))

    def products(self, other: "Design", weights: FloatArray) -> FloatArray:
        """It is quickest with the narrower design first."""
        work = self.strands.n_rows * len(self.strands.cells) ** 2
        if other is self and (n_bands := min(work // _WORK_OF_A_BAND, len(self.blocks))) > 1:
            return self._gram(weights, min(n_bands, _MOST_BANDS))
        return self._products(other, weights)

    def _products(self, other: "Design", weights: FloatArray) -> FloatArray:
        products = self.strands.products(other.strands, weights)
        return other.in_weights(self.in_weights(products.swapaxes(1, 2)).swapaxes(1, 2))

    def _gram(self, weights: FloatArray, n_bands: int) -> FloatArray:
        """In bands of blocks, which threads can share and which need little room."""
        gram = np.empty((len(weights), self.width, self.width))

        def fill(ends: tuple[int, int]) -> None:
            band, later = Design(self.blocks[slice(*ends)]), self.blocks[ends[1] :]
            first = self.places[band.blocks[0]].start
            own, rest = slice(first, first + band.width), slice(first + band.width, None)
            gram[:, own, own] = band._products(band, weights)
            if later:
                gram[:, own, rest] = across = band._products(Design(later), weights)
                gram[:, rest, own] = across.swapaxes(1, 2)

        ends = (len(self.blocks) * band // n_bands for band in range(n_bands + 1))
        deque(shared(fill, pairwise(ends)), 0)
        return gram

    def in_weights(self, sums: FloatArray) -> FloatArray:
        """With the last axis changed from the columns of ``strands`` to the weights."""
        if len(self.blocks) == 1:
            return sums @ self.blocks[0].basis
        out = np.empty((*sums.shape[:-1], self.width))
        for own, (block, place) in zip(self._columns, self.places.items(), strict=True):
            np.matmul(sums[..., own], block.basis, out=out[..., place])
        return out


class Remembered:
    """Sums over the rows whose last axis is a design's weights. Each block's are taken once."""

    def __init__(self, summed: Callable[[Design], FloatArray]) -> None:
        self._summed = summed
        self._known: dict[Block, FloatArray] = {}

    def __call__(self, design: Design) -> FloatArray:
        if new := [block for block in design.blocks if block not in self._known]:
            own = design if len(new) == len(design.blocks) else Design(new)
            sums = self._summed(own)
            self._known |= {block: sums[..., place] for block, place in own.places.items()}
            if own is design:
                return sums
        return np.concatenate([self._known[block] for block in design.blocks], axis=-1)


def slices_of(widths: Sequence[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]
