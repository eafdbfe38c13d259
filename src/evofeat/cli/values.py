"""The types of the flags' values. Each refuses a bad value before anything is read."""

import math
from argparse import ArgumentTypeError
from collections.abc import Callable
from typing import TypeVar

Number = TypeVar("Number", int, float)

# People write an operator as they see it in a formula; `functions=` takes its name.
_OPERATOR_NAMES = {"+": "add", "-": "sub", "*": "mul", "/": "div", "^2": "square", "slog": "log"}


def whole(low: int, high: float = math.inf) -> Callable[[str], int]:
    expected = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
    return lambda text: _parsed(text, int, lambda n: low <= n <= high, f"a whole number {expected}")


def folds(text: str) -> int:
    return _parsed(text, int, lambda n: n == 0 or n >= 2, "2 or more, or 0 to skip the scores")


def jobs(text: str) -> int:
    return _parsed(text, int, lambda n: n >= 1 or n == -1, "1 or more, or -1 for all the cores")


def seconds(text: str) -> float:
    return _parsed(text, float, lambda n: 0 < n < math.inf, "a number of seconds above 0")


def share(text: str) -> float:
    return _parsed(text, float, lambda n: 0 <= n <= 1, "a number from 0 to 1")


def operators(text: str) -> tuple[str, ...]:
    words = text.lower().replace(",", " ").split()
    return tuple(dict.fromkeys(_OPERATOR_NAMES.get(word, word) for word in words))


def _parsed(
    text: str, kind: Callable[[str], Number], fits: Callable[[Number], bool], expected: str
) -> Number:
    try:
        if fits(number := kind(text)):
            return number
    except ValueError:
        pass
    raise ArgumentTypeError(f"must be {expected}, not {text!r}")
