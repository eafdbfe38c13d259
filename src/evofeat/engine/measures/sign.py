"""A program as a classifier in its own right."""

from collections.abc import Sequence

import numpy as np

from evofeat.engine.measures.base import Measure, class_ranges


class SignAccuracy(Measure):
    """The accuracy of calling a row ``positive`` unless its output is below 0.

    If ``balanced``, the positive rows and the others weigh half each.
    """

    kernel = "sign.accuracy"
    perfect = 1.0

    def __init__(
        self, y: np.ndarray, positive: int | Sequence[int], *, balanced: bool = False
    ) -> None:
        classes, starts = class_ranges(y)
        is_positive = np.isin(classes, positive)
        n_positive = int(np.diff(starts)[is_positive].sum())
        super().__init__(
            len(y),
            integers=np.r_[starts, is_positive],
            n_classes=len(classes),
            n_positive=n_positive,
            balanced=balanced and 0 < n_positive < len(y),
        )
