"""Counts the outputs that fall in a range."""

from evofeat.engine.kernels.compiling import Pointer, inlined
from evofeat.engine.kernels.lanes import filled, first, load, total, where
from evofeat.engine.matrix import LANES

# float32 counts exactly only up to 2²⁴.
_ROWS_PER_COUNT = 1 << 24


@inlined
def count_between(output: Pointer, start: int, stop: int, low: float, high: float) -> float:
    """The rows with ``low <= output <= high``; NaN if any output is not finite."""
    inside = 0.0
    one = filled(output, 1.0)
    while start < stop:
        end = min(start + _ROWS_PER_COUNT, stop)
        counts = zeros = filled(output, 0.0)
        while start + LANES <= end:
            values = load(output, start)
            counts += where((values >= low) & (values <= high), one, 0.0)
            zeros += values - values
            start += LANES
        values, real = load(output, start), first(end - start)
        counts += where((values >= low) & (values <= high) & real, one, 0.0)
        inside += total(counts + zeros + where(real, values - values, 0.0))
        start = end
    return inside
