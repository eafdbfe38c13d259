"""Sums of an output and of its squares that stay accurate in float32."""

import math

from evofeat.engine.kernels.compiling import Pointer, device, inlined
from evofeat.engine.kernels.lanes import (
    filled,
    largest,
    load,
    load_until,
    magnitude,
    maximum,
    multiply_add,
    store,
    total,
)
from evofeat.engine.matrix import LANES

# Partial sums move to float64 this often, before rounding in float32 adds up.
ROWS_PER_PARTIAL_SUM = 4096


@inlined
def typical(output: Pointer, start: int, stop: int) -> float:
    """The median of three rows: a centre for the sums that one outlier cannot spoil."""
    a, b, c = output[start], output[(start + stop) // 2], output[stop - 1]
    low, high = (a, b) if a < b else (b, a)
    return float(low if c < low else high if c > high else c)


@inlined
def moments(
    output: Pointer, start: int, stop: int, centre: float, weights: Pointer | None
) -> tuple[float, float, float]:
    """With d = output - centre: the sums of d, of d² and, if given, of d × weights."""
    first = second = product = 0.0
    while start < stop:
        end = min(start + ROWS_PER_PARTIAL_SUM, stop)
        firsts = seconds = products = filled(output, 0.0)
        for i in range(start, end, LANES):
            d = load_until(output, i, end, centre) - centre
            firsts += d
            seconds = multiply_add(d, d, seconds)
            if weights is not None:
                products = multiply_add(d, load(weights, i), products)
        first += total(firsts)
        second += total(seconds)
        product += total(products)
        start = end
    return first, second, product


@inlined
def in_range(sum_of_squares: float) -> bool:
    """False if squaring may have overflowed or underflowed, or the output is not finite."""
    return 1e-24 < sum_of_squares < 1e36


@device
def normalise(output: Pointer, n_rows: int) -> bool:
    """Scale the output to a peak of 1, in place. False if it is not finite."""
    peaks = zeros = filled(output, 0.0)
    for i in range(0, n_rows, LANES):
        values = load_until(output, i, n_rows, 0.0)
        peaks = maximum(peaks, magnitude(values))
        zeros += values - values
    if math.isnan(total(zeros)):
        return False
    peak = largest(peaks)
    if peak > 0:
        for i in range(0, n_rows, LANES):
            store(output, i, load(output, i) / peak)
    return True
