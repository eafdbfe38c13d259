"""The operators that a formula can use, under the names that ``functions=`` takes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evofeat.formula import arithmetic


class Operator(NamedTuple):
    arity: int
    spelling: str
    compute: Callable[..., arithmetic.Values]


OPERATORS = {
    "add": Operator(2, "+", np.add),
    "sub": Operator(2, "-", np.subtract),
    "mul": Operator(2, "*", arithmetic.multiply),
    "div": Operator(2, "/", arithmetic.divide),
    "min": Operator(2, "min", np.minimum),
    "max": Operator(2, "max", np.maximum),
    "abs": Operator(1, "abs", np.abs),
    "square": Operator(1, "^2", arithmetic.square),
    "sqrt": Operator(1, "sqrt", arithmetic.sqrt),
    "log": Operator(1, "slog", arithmetic.slog),
    "if": Operator(3, "if", arithmetic.if_positive),
}

ADDITIVE = ("add", "sub")
MULTIPLICATIVE = ("mul", "div")
