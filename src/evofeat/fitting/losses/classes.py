"""Two classes have one score, the log-odds of the second; more classes have one each."""

from dataclasses import dataclass

import numpy as np

from evofeat.arrays import FloatArray, IntArray
from evofeat.fitting.losses.base import Errors, Loss


@dataclass(frozen=True)
class LogLoss(Loss):
    """For classes, given as their positions."""

    name = "log_loss"
    link = "logit"
    has_dispersion = False
    is_numeric = False

    n_classes: int = 2

    @property
    def n_scores(self) -> int:
        return 1 if self.n_classes == 2 else self.n_classes

    def baseline(self, y: np.ndarray, weights: FloatArray) -> FloatArray:
        logs = np.log(np.bincount(y, weights, self.n_classes))
        return np.diff(logs) if self.n_scores == 1 else logs - logs.mean()

    def means(self, scores: FloatArray) -> FloatArray:
        return self._softmax(scores)[0]

    def errors(self, y: np.ndarray, scores: FloatArray) -> Errors:
        p, normalisers = self._softmax(scores)
        targets = self.targets(y)
        return Errors(normalisers - (scores * targets).sum(axis=0), p - targets, p * (1 - p))

    def targets(self, y: np.ndarray) -> np.ndarray:
        return y == np.arange(self.n_classes)[-self.n_scores :, None]

    def strata(self, y: np.ndarray) -> IntArray:
        return y

    def _softmax(self, scores: FloatArray) -> tuple[FloatArray, FloatArray]:
        if self.n_scores == 1:
            # The first class's score is 0, so one of the two exponentials is 1.
            lesser = np.exp(-np.abs(scores))
            total = 1 + lesser
            normalisers = np.maximum(scores, 0) + np.log(total)
            return np.maximum(lesser, scores > 0) / total, normalisers[0]
        odds = np.exp(scores - (peak := scores.max(axis=0)))
        total = odds.sum(axis=0)
        return odds / total, peak + np.log(total)
