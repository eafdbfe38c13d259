"""The accuracy of an output's sign."""

import math

from evofeat.engine.kernels.compiling import Pointer, Record
from evofeat.engine.kernels.measures.counting import count_between
from evofeat.engine.kernels.memory import shifted


def accuracy(
    output: Pointer, vectors: Pointer, starts: Pointer, options: Record, scratch: Pointer
) -> float:
    is_positive = shifted(starts, options.n_classes + 1)
    n_negative = options.n_rows - options.n_positive
    true_positives, true_negatives = 0.0, float(n_negative)
    for c in range(options.n_classes):
        called_positive = count_between(output, starts[c], starts[c + 1], 0.0, math.inf)
        if math.isnan(called_positive):
            return -math.inf
        if is_positive[c]:
            true_positives += called_positive
        else:
            true_negatives -= called_positive
    if options.balanced:
        return (true_positives / options.n_positive + true_negatives / n_negative) / 2
    return (true_positives + true_negatives) / options.n_rows
