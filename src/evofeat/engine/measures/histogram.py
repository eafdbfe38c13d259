"""What a histogram of an output would add to a logistic model."""

import numpy as np

from evofeat.engine.measures.base import Measure

N_BINS = 16
BINS_PER_DEVIATION = 2.5


class HistogramGain(Measure):
    """The log-likelihood gained by one weight for each bin of the output, beyond chance.

    It sees effects that are not monotone. The 16 bins lie about the output's mean, each 0.4 of its
    mean absolute deviation wide, and the outer two take the tails. With G and H a bin's sums of
    ``residuals`` and ``curvature``, the bin gains ``(G² - H) / (2 (H + ridge))``.
    """

    kernel = "histogram.gain"

    def __init__(self, residuals: np.ndarray, curvature: np.ndarray, *, ridge: float) -> None:
        super().__init__(
            len(residuals),
            vectors=[residuals, curvature],
            n_scratch=8 * N_BINS,
            n_bins=N_BINS,
            bins_per_deviation=BINS_PER_DEVIATION,
            ridge=float(ridge),
        )
