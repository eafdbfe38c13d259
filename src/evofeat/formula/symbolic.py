"""Convert a formula to SymPy, which is an optional dependency."""

from typing import Any

from evofeat.formula.postfix import Leaf, Tokens, walk
from evofeat.formula.text import text

try:
    import sympy
except ImportError as error:
    raise ImportError("to_sympy() needs SymPy: pip install 'evofeat[sympy]'") from error


def _quotient(a: Any, b: Any) -> Any:
    if b.is_zero:
        return sympy.Integer(0)
    return sympy.Piecewise((0, sympy.Eq(b, 0)), (a / b, True))


_OPERATORS = {
    "mul": sympy.Mul,
    "div": _quotient,
    "min": sympy.Min,
    "max": sympy.Max,
    "abs": sympy.Abs,
    "square": lambda a: a**2,
    "sqrt": lambda a: sympy.sqrt(sympy.Abs(a)),
    "log": lambda a: sympy.sign(a) * sympy.log(1 + sympy.Abs(a)),
    "if": lambda a, b, c: sympy.Piecewise((b, a > 0), (c, True)),
}


def to_sympy(tokens: Tokens) -> Any:
    # Each value is a list of terms: SymPy would sort a long sum again at every addition.
    return sympy.Add(*walk(tokens, _leaf, _constant, _operator))


def _leaf(leaf: Leaf) -> list[Any]:
    name = leaf.column if leaf.kind == "number" else text((leaf,))
    return [sympy.Symbol(name, real=True)]


def _constant(number: float) -> list[Any]:
    is_whole = number.is_integer() and abs(number) < 2**53
    return [sympy.Integer(int(number)) if is_whole else sympy.Float(number)]


def _operator(operator: str, operands: list[list[Any]]) -> list[Any]:
    if operator in ("add", "sub"):
        left, right = operands
        left.extend(right if operator == "add" else [-term for term in right])
        return left
    return [_OPERATORS[operator](*(sympy.Add(*terms) for terms in operands))]
