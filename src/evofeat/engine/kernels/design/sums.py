"""Products of a design that is stored as strands.

In each row, a strand has a ``CELL``: two values, in a column and the next. That is a level of a
category, or a number between two knots. A design is a table with a ``STRAND`` for each.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from evofeat.engine.kernels.compiling import kernel
from evofeat.engine.kernels.memory import record_of
from evofeat.engine.strands import CELL, STRAND

_cell_at, _strand_at = record_of(CELL), record_of(STRAND)

# So many rows of every strand stay in the cache while each two strands are multiplied.
_TILE = 4096
# So many strands take turns, or each row would wait for the last to be added to the same sum.
_TURNS = 6


@intrinsic
def _add_both(typing: Any, address: Any, weight: Any, cell: Any) -> Any:
    """Add a cell's two values, times ``weight``, to the two doubles at ``address``, at once."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        doubles, floats = (ir.VectorType(kind, 2) for kind in (ir.DoubleType(), ir.FloatType()))
        sums, weights = builder.inttoptr(args[0], doubles.as_pointer()), doubles(None)
        for lane in (0, 1):
            weights = builder.insert_element(weights, args[1], ir.IntType(32)(lane))
        values = builder.load(builder.bitcast(args[2], floats.as_pointer()), align=4)
        products = builder.fmul(builder.fpext(values, doubles), weights)
        builder.store(builder.fadd(builder.load(sums, align=8), products), sums, align=8)

    return types.void(types.intp, types.float64, cell), generate


@kernel
def place(x: np.ndarray, knots: np.ndarray, cells: int) -> None:
    """The strand of the linear B-splines, by a bisection that has no branch to mispredict."""
    for row in range(len(x)):
        i, n = 0, len(knots) - 1
        while n > 1:
            half = n >> 1
            i += half * (knots[np.uint64(i + half)] <= x[row])
            n -= half
        low, high = knots[np.uint64(i)], knots[np.uint64(i + 1)]
        upper = np.float32(min(max((x[row] - low) / (high - low), 0.0), 1.0))
        cell = _cell_at(cells, row)
        cell.column, cell.lower, cell.upper = i, 1 - upper, upper


@kernel
def add_products(
    ours: int,
    n_ours: int,
    theirs: int,
    n_theirs: int,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    """``out[k] += A' diag(weights[k]) B``; or where B is A, what gives that with its transpose."""
    line, n_rows = out.strides[1], weights.shape[1]
    for k in range(len(weights)):
        corner = np.int64(out.ctypes.data) + k * out.strides[0]
        for start in range(0, n_rows, _TILE):
            for a in range(n_ours):
                own, first = _strand_at(ours, a), a if ours == theirs else 0
                cells, step, has_upper = own.cells, own.step, own.has_upper
                while first < n_theirs:
                    is_square = ours == theirs and first == a
                    share = 0.5 if is_square else 1.0
                    end = first + 1 if is_square else min(first + _TURNS, n_theirs)
                    for row in range(start, min(start + _TILE, n_rows)):
                        cell, weight = _cell_at(cells, row * step), weights[k, np.uint64(row)]
                        lower, upper = share * weight * cell.lower, share * weight * cell.upper
                        sums = corner + (own.start + cell.column) * line
                        for b in range(first, end):
                            other = _strand_at(theirs, b)
                            beside = _cell_at(other.cells, row)
                            at = sums + 8 * (other.start + beside.column)
                            _add_both(at, lower, beside)
                            if has_upper:
                                _add_both(at + line, upper, beside)
                    first = end


@kernel
def add_scores(strands: int, n_strands: int, weights: np.ndarray, out: np.ndarray) -> None:
    """``out += weights A'``."""
    for k in range(len(weights)):
        for a in range(n_strands):
            own = _strand_at(strands, a)
            cells, start = own.cells, own.start
            for row in range(out.shape[1]):
                cell = _cell_at(cells, row)
                i = np.uint64(start + cell.column)
                lower, upper = weights[k, i], weights[k, i + np.uint64(1)]
                out[k, row] += lower * cell.lower + upper * cell.upper
