"""χ² of the label against pairs of three-level columns, counted 32 rows and 16 pairs at a time."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from evofeat.engine.kernels.compiling import Pointer, inlined, kernel
from evofeat.engine.kernels.lanes import Lanes, filled, load, store
from evofeat.engine.kernels.memory import ints, pointer_to
from evofeat.engine.matrix import LANES

_floats = pointer_to(np.float32)
_N_CELLS = 9


@intrinsic
def _shared_bits(typing: Any, words: Any, i: Any, word: Any) -> Any:
    """For each of ``words[i:i + LANES]``, the number of set bits it shares with ``word``."""
    lanes = Lanes(types.float32)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.IntType(32), LANES)
        address = builder.bitcast(builder.gep(args[0], [args[1]]), vector.as_pointer())
        zeros = ir.Constant(vector, [0] * LANES)
        one = builder.insert_element(zeros, args[2], ir.IntType(32)(0))
        shared = builder.and_(
            builder.load(address, align=1), builder.shuffle_vector(one, one, zeros)
        )
        name = f"llvm.ctpop.v{LANES}i32"
        count = builder.module.globals.get(name) or ir.Function(
            builder.module, ir.FunctionType(vector, [vector]), name
        )
        return builder.sitofp(builder.call(count, [shared]), lanes.vector)

    return lanes(words, types.intp, types.int32), generate


@inlined
def _add_cell(sums: Pointer, cell: int, count: Any, weight: float) -> None:
    at = 2 * LANES * cell
    store(sums, at, load(sums, at) + count)
    store(sums, at + LANES, load(sums, at + LANES) + count * count * weight)


@kernel
def score_pairs(
    bits: np.ndarray,
    counts: np.ndarray,
    sizes: np.ndarray,
    anchors: np.ndarray,
    first_block: int,
    sums: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill ``scores[a, j]`` for each anchor and each column from ``first_block`` on.

    ``bits`` is blocks × words × 2 × LANES: whether a row's level is at least 1, and at least 2.
    The rows come in groups, each starting a new word; ``sizes`` (strata × classes) has their
    lengths, and ``counts`` (blocks × groups × 2 × LANES) their set bits.
    """
    n_blocks, n_words, n_groups = bits.shape[0], bits.shape[1], counts.shape[1]
    words, ones = ints(bits.ctypes.data), _floats(counts.ctypes.data)
    cells, out = _floats(sums.ctypes.data), _floats(scores.ctypes.data)
    step = 2 * LANES
    zero = filled(out, 0.0)
    for block in range(first_block, n_blocks):
        for a in range(len(anchors)):
            home, lane = anchors[a] // LANES, anchors[a] % LANES
            own_word, word = home * n_words * step + lane, block * n_words * step
            own_group, group = home * n_groups * step + lane, block * n_groups * step
            score = zero
            for stratum in range(sizes.shape[0]):
                for at in range(0, _N_CELLS * step, LANES):
                    store(cells, at, zero)
                n_rows = 0
                for label in range(sizes.shape[1]):
                    size = sizes[stratum, label]
                    n11 = n12 = n21 = n22 = zero
                    for _ in range((size + 31) >> 5):
                        n11 += _shared_bits(words, word, words[own_word])
                        n12 += _shared_bits(words, word + LANES, words[own_word])
                        n21 += _shared_bits(words, word, words[own_word + LANES])
                        n22 += _shared_bits(words, word + LANES, words[own_word + LANES])
                        own_word, word = own_word + step, word + step
                    # From "at least" to "exactly", first for the column and then for the anchor.
                    n01, n02 = load(ones, group), load(ones, group + LANES)
                    n00, n01 = size - n01, n01 - n02
                    n10, n11 = ones[own_group] - n11, n11 - n12
                    n20, n21 = ones[own_group + LANES] - n21, n21 - n22
                    own_group, group = own_group + step, group + step
                    weight = 1 / (size + 1e-9)
                    _add_cell(cells, 0, n00 - n10, weight)
                    _add_cell(cells, 1, n01 - n11, weight)
                    _add_cell(cells, 2, n02 - n12, weight)
                    _add_cell(cells, 3, n10 - n20, weight)
                    _add_cell(cells, 4, n11 - n21, weight)
                    _add_cell(cells, 5, n12 - n22, weight)
                    _add_cell(cells, 6, n20, weight)
                    _add_cell(cells, 7, n21, weight)
                    _add_cell(cells, 8, n22, weight)
                    n_rows += size
                for at in range(0, _N_CELLS * step, step):
                    n, squares = load(cells, at), load(cells, at + LANES)
                    score += (squares * n_rows - n * (n + (sizes.shape[1] - 1))) / (n + 1.0)
            store(out, a * scores.shape[1] + (block - first_block) * LANES, score)
