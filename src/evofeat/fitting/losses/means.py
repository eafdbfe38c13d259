"""The losses for a number's mean: Tweedie's family, whose variance is a power of the mean."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import logsumexp

from evofeat.arrays import FloatArray
from evofeat.fitting.losses.base import Errors, Loss, Refused
from evofeat.formula import SMALLEST
from evofeat.model.fitted import Head
from evofeat.model.links import exponential

# In standard errors: from where counts are taken to vary more than Poisson's, to where wholly so.
_OVERDISPERSED = 2.0, 4.0
_MANY_ZEROS = 0.05


class SquaredError(Loss):
    name = "squared_error"
    link = "identity"
    is_quadratic = True

    def baseline(self, y: np.ndarray, weights: FloatArray) -> FloatArray:
        return np.array([np.average(y, weights=weights)])

    def means(self, scores: FloatArray) -> FloatArray:
        return scores

    def unit(self, y: np.ndarray) -> float:
        spread = float(np.ptp(y))
        return spread * float((y / spread).std()) if spread else 1.0

    def errors(self, y: np.ndarray, scores: FloatArray) -> Errors:
        misses = scores - y
        return Errors(misses[0] ** 2 / 2, misses, np.ones_like(misses))


class LogLink(Loss):
    link = "log"
    refuses: ClassVar[Refused] = "negative"

    @property
    @abstractmethod
    def variance_power(self) -> float: ...

    @property
    def power_at_zero(self) -> float:
        return 2 - self.variance_power

    def baseline(self, y: np.ndarray, weights: FloatArray) -> FloatArray:
        return np.log([np.average(y, weights=weights)])

    def baseline_beside(self, offset: FloatArray, y: np.ndarray, weights: FloatArray) -> FloatArray:
        power = self.variance_power
        observed = logsumexp((1 - power) * offset, b=weights * y)
        return np.array([observed - logsumexp((2 - power) * offset, b=weights)])

    def means(self, scores: FloatArray) -> FloatArray:
        return exponential(scores)


class Poisson(LogLink):
    """For outcomes of at least 0, whose variance is in proportion to their mean."""

    name = "poisson"
    variance_power = 1.0

    def errors(self, y: np.ndarray, scores: FloatArray) -> Errors:
        means = self.means(scores)
        misses = means - y
        return Errors(y * (np.log(np.maximum(y, SMALLEST)) - scores[0]) + misses[0], misses, means)


class Counts(Poisson):
    """Poisson's own likelihood, unless the counts clearly vary more: then quasi-Poisson."""

    has_dispersion = False

    def unexplained(self, errors: Errors) -> float:
        """At most half the claims, as for Cox's events. The loss grows with their rarity too."""
        return min(super().unexplained(errors), float(errors.curvature.sum()) / 2)

    def noise(self, errors: Errors, weights: FloatArray, copies: FloatArray | float) -> list[float]:
        expected = errors.curvature * weights
        # The square of a Poisson count's miss has a variance of mean + 2 mean².
        doubts = expected * (weights**2 + 2 * expected)
        return [
            (each / copies).sum() for each in (expected, errors.gradient**2, doubts / copies**2)
        ]

    def variance(self, noise: list[float], optimism: float) -> float:
        expected, observed, doubt = noise
        excess = observed * optimism - expected
        return expected + excess * float(np.interp(excess / doubt**0.5, _OVERDISPERSED, [0, 1]))


class Gamma(LogLink):
    """For outcomes above 0, whose errors are in proportion to them."""

    name = "gamma"
    refuses = "negative or zero"
    variance_power = 2.0

    def errors(self, y: np.ndarray, scores: FloatArray) -> Errors:
        ratios = y / self.means(scores)
        return Errors(ratios[0] - 1 - np.log(y) + scores[0], 1 - ratios, np.ones_like(ratios))


@dataclass(frozen=True)
class Tweedie(LogLink):
    """For costs with many zeros: a Poisson number of amounts that are each gamma."""

    name = "tweedie"
    has_large_losses = True

    power: float = 1.5

    @property
    def variance_power(self) -> float:
        return self.power

    @property
    def head(self) -> Head:
        return super().head._replace(loss_parameter=self.power)

    def errors(self, y: np.ndarray, scores: FloatArray) -> Errors:
        one, two = 1 - self.power, 2 - self.power
        expected, observed = exponential(two * scores), y * exponential(one * scores)
        losses = y**two / (one * two) - observed[0] / one + expected[0] / two
        return Errors(losses, expected - observed, expected)


def are_whole(numbers: FloatArray) -> bool:
    return bool(np.allclose(numbers, np.round(numbers), rtol=1e-9, atol=0))


def log_link_for(y: FloatArray) -> Loss:
    """Of numbers that are not negative. Counts that are often 0 are also often 1; costs are not."""
    n_zeros, is_whole = np.count_nonzero(y == 0), are_whole(y)
    has_ones = is_whole and 10 * np.count_nonzero(y == 1) >= min(n_zeros, len(y) - n_zeros)
    if n_zeros >= _MANY_ZEROS * len(y) and not has_ones:
        return Tweedie()
    return Counts() if is_whole else Poisson()
