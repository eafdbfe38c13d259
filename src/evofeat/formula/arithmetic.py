"""The protected operators and the overflow rule, in NumPy.

Inputs, products and quotients are held within ±LARGEST. Sums need no such care, because a
formula has too few terms for them to overflow; that keeps long sums plain in every export.
The Python export copies these functions into its module, so they use nothing but NumPy.
"""

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

LARGEST = 1e302
# PostgreSQL raises an error when a product underflows. With no input below this, a column
# times an ordinary weight cannot.
SMALLEST = 1e-307


def limit(a: Values) -> Values:
    return np.clip(a, -LARGEST, LARGEST)


def admit(a: Values) -> Values:
    """Bring an input into the range that formulas work in."""
    return np.where(np.abs(a) < SMALLEST, 0.0, limit(a))


def multiply(a: Values, b: Values) -> Values:
    return limit(np.multiply(a, b))


def divide(a: Values, b: Values) -> Values:
    """a / b, or 0 where b is 0."""
    return np.where(b == 0, 0.0 * np.abs(a), limit(np.divide(a, b)))


def square(a: Values) -> Values:
    return limit(np.square(a))


def sqrt(a: Values) -> Values:
    """The square root of |a|."""
    return np.sqrt(np.abs(a))


def slog(a: Values) -> Values:
    """ln(1 + |a|) with the sign of a."""
    return np.sign(a) * np.log1p(np.abs(a))


def if_positive(a: Values, b: Values, c: Values) -> Values:
    """b where a > 0, otherwise c."""
    return np.where(a > 0, b, np.where(a <= 0, c, np.nan))
