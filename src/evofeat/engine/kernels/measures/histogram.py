"""The score test for one weight in each bin of an output."""

import math

from evofeat.engine.kernels.compiling import Pointer, Record
from evofeat.engine.kernels.lanes import (
    filled,
    load,
    load_until,
    magnitude,
    maximum,
    minimum,
    store,
    total,
)
from evofeat.engine.kernels.measures.moments import typical
from evofeat.engine.kernels.memory import item_size
from evofeat.engine.matrix import LANES


def gain(
    output: Pointer, vectors: Pointer, integers: Pointer, options: Record, sums: Pointer
) -> float:
    n, n_bins = options.n_rows, options.n_bins
    centre = typical(output, 0, n)
    offsets = distances = filled(output, 0.0)
    for i in range(0, n, LANES):
        offsets += load_until(output, i, n, centre) - centre
    mean = centre + total(offsets) / n
    for i in range(0, n, LANES):
        distances += magnitude(load_until(output, i, n, mean) - mean)
    deviation = total(distances) / n
    if not deviation < math.inf:
        return -math.inf
    # Below this, the spread is mostly rounding errors, which the search would learn to mine.
    if deviation <= (3e-5 * abs(mean) + 1e-36 if item_size(output) == 4 else 1e-12 * abs(mean)):
        return 0.0

    per_bin = options.bins_per_deviation / deviation
    for i in range(0, n, LANES):
        places = (load(output, i) - mean) * per_bin + n_bins / 2
        # In this order, a NaN becomes 0 and so stays a valid index.
        store(output, i, minimum(maximum(places, 0.0), n_bins - 1))
    for slot in range(8 * n_bins):
        sums[slot] = 0.0
    for i in range(n):
        # Four rows in turn have sums of their own, so that a row need not wait for the last.
        slot = 8 * int(output[i]) + 2 * (i & 3)
        sums[slot] += vectors[i]
        sums[slot + 1] += vectors[options.stride + i]

    doubled = 0.0
    for first in range(0, 8 * n_bins, 8):
        slope = curvature = 0.0
        for slot in range(first, first + 8, 2):
            slope, curvature = slope + sums[slot], curvature + sums[slot + 1]
        doubled += (slope * slope - curvature) / (curvature + options.ridge)
    return doubled / 2
