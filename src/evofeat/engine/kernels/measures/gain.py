"""The score test for one more term in a logistic model."""

import math

from evofeat.engine.kernels.compiling import Pointer, Record, inlined
from evofeat.engine.kernels.lanes import (
    filled,
    first,
    load,
    maximum,
    minimum,
    multiply_add,
    store,
    total,
    where,
)
from evofeat.engine.kernels.measures.moments import in_range, moments, normalise, typical
from evofeat.engine.kernels.memory import item_size, shifted
from evofeat.engine.matrix import LANES


@inlined
def _spanned(z: Pointer, basis: Pointer, n_rows: int, stride: int) -> float:
    """The squared length of z's projection on four basis vectors."""
    a = b = c = d = filled(z, 0.0)
    for i in range(0, n_rows, LANES):
        values = load(z, i)
        a = multiply_add(values, load(basis, i), a)
        b = multiply_add(values, load(basis, i + stride), b)
        c = multiply_add(values, load(basis, i + 2 * stride), c)
        d = multiply_add(values, load(basis, i + 3 * stride), d)
    return total(a) ** 2 + total(b) ** 2 + total(c) ** 2 + total(d) ** 2


def gain(
    output: Pointer, vectors: Pointer, integers: Pointer, options: Record, scratch: Pointer
) -> float:
    n, stride = options.n_rows, options.stride
    for attempt in range(2):
        centre = typical(output, 0, n)
        offset, second, _ = moments(output, 0, n, centre, None)
        if attempt or in_range(second):
            break
        if not normalise(output, n):
            return -math.inf
    mean = centre + offset / n
    variance = second / n - (offset / n) ** 2
    # Below this, the spread is mostly rounding errors, which the search would learn to mine.
    if variance <= (1e-9 if item_size(output) == 4 else 1e-24) * mean * mean:
        return 0.0

    scale = 1 / math.sqrt(variance)
    sums = squares = slopes = curvatures = filled(output, 0.0)
    for i in range(0, n, LANES):
        z = maximum(minimum((load(output, i) - mean) * scale, options.reach), -options.reach)
        if i + LANES > n:
            z = where(first(n - i), z, 0.0)
        store(output, i, z)
        square = z * z
        sums += z
        squares += square
        slopes = multiply_add(z, load(vectors, i), slopes)
        curvatures = multiply_add(square, load(vectors, stride + i), curvatures)

    new = total(curvatures)
    rounding = 1e-5 * new
    for block in range(options.n_blocks):
        new -= _spanned(output, shifted(vectors, (2 + 4 * block) * stride), n, stride)
    clipped_variance = total(squares) / n - (total(sums) / n) ** 2
    return total(slopes) ** 2 / (2 * (max(new, rounding) + options.ridge * clipped_variance))
