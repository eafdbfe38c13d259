"""``Formula``, and the functions with which the other layers build and take apart formulas."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, TypeVar

import numpy as np

from evofeat.formula import parser, rewriting
from evofeat.formula.arithmetic import LARGEST, Values, admit
from evofeat.formula.layout import Notation, lay_out
from evofeat.formula.operators import OPERATORS
from evofeat.formula.postfix import Leaf, Token, Tokens, check_limits, walk
from evofeat.formula.text import text

T = TypeVar("T")


class Formula:
    """An immutable expression over named columns, which gives one number for each row.

    Formulas come from a fitted estimator or from :meth:`parse`. What is printed is what is
    computed: ``Formula.parse(str(f)) == f``.

    Examples
    --------
    >>> bmi = Formula.parse("weight / `height (m)`^2")
    >>> bmi.columns, bmi.size
    (('weight', 'height (m)'), 4)
    >>> bmi({"weight": [80, 60], "height (m)": [2, 0]})
    array([20.,  0.])
    """

    __slots__ = ("_tokens",)
    _tokens: Tokens

    def __init__(self, *_args: object, **_kwargs: object) -> None:
        raise TypeError("Use Formula.parse(text) to make a formula.")

    @classmethod
    def parse(cls, text: str) -> "Formula":
        """Read a formula as ``str`` prints it. The text is never run as code."""
        if not isinstance(text, str):
            raise TypeError(f"A formula is parsed from a string, not from {type(text).__name__}.")
        return _from_tokens(parser.parse(text))

    @property
    def size(self) -> int:
        """The number of nodes: columns, constants and operators."""
        return len(self._tokens)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns used, in order of first appearance."""
        return tuple(dict.fromkeys(leaf.column for leaf in leaves(self)))

    def __call__(self, X: Any) -> Values:
        """Compute the formula for each row of a frame, a dict of columns, an array or a matrix.

        Only the columns used must be there. Those of an array are called x0, x1 and so on.
        A formula fills no gaps, so a row that lacks a number it needs gives NaN.
        """
        # pandas is slow to import, and printing or exporting a formula does not need it.
        from evofeat.formula import cells, inputs

        n_rows, cells_of = inputs.open_columns(X, self.columns)
        values = evaluate(self, lambda leaf: cells.read(leaf, cells_of(leaf.column)))
        return values if values.ndim else np.full(n_rows, values)

    def to_sympy(self) -> Any:
        """The formula as a SymPy expression in real symbols, protected division included.

        ``is_missing(column)`` and ``column == value`` become symbols named as they print.
        """
        from evofeat.formula.symbolic import to_sympy

        return to_sympy(self._tokens)

    def __str__(self) -> str:
        return text(self._tokens)

    def __repr__(self) -> str:
        return f"Formula.parse({str(self)!r})"

    def _repr_html_(self) -> str:
        from evofeat.formula.mathml import mathml_terms

        return "".join(mathml_terms(self))

    def __eq__(self, other: object) -> bool:
        return self._tokens == other._tokens if isinstance(other, Formula) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._tokens)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A Formula cannot be changed.")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("A Formula cannot be changed.")

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_tokens, (self._tokens,)

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _from_tokens(tokens: Sequence[Token]) -> Formula:
    check_limits(tokens)
    formula = object.__new__(Formula)
    in_range = tuple(_in_range(token) if isinstance(token, float) else token for token in tokens)
    object.__setattr__(formula, "_tokens", in_range)
    return formula


def _in_range(number: float) -> float:
    if not math.isfinite(number):
        raise ValueError(f"A formula's constants must be finite, but one is {number}.")
    # Adding zero turns -0.0, which would print as a negation, into 0.0.
    return min(max(number, -LARGEST), LARGEST) + 0.0


def from_leaf(leaf: Leaf) -> Formula:
    return _from_tokens([leaf])


def column(name: str) -> Formula:
    return _from_tokens([Leaf("number", str(name))])


def is_missing(name: str) -> Formula:
    return _from_tokens([Leaf("missing", str(name))])


def equals(name: str, value: str | float) -> Formula:
    plain: str | float
    if isinstance(value, str):
        plain = str(value)
    elif math.isfinite(value):
        plain = int(value) if value == int(value) else float(value)
    else:
        raise ValueError(f"Column {name!r} cannot have {value} as a category. Replace it.")
    return _from_tokens([Leaf("equals", str(name), plain)])


def constant(number: float) -> Formula:
    return _from_tokens([float(number)])


def apply(operator: str, *operands: Formula) -> Formula:
    if len(operands) != OPERATORS[operator].arity:
        raise ValueError(f"{operator} takes {OPERATORS[operator].arity} operands.")
    return _from_tokens([*(token for operand in operands for token in operand._tokens), operator])


def weighted_sum(weights: Iterable[float], formulas: Iterable[Formula]) -> Formula:
    """``w1 * f1 + w2 * f2 ...`` as one would write it: no zero terms, no ``1 *``, no ``+ -``."""
    tokens: list[Token] = []
    for weight, formula in zip(map(float, weights), formulas, strict=True):
        if weight == 0:
            continue
        factor = abs(weight) if tokens else weight
        joint = ["sub" if weight < 0 else "add"] if tokens else []
        tokens += formula._tokens if factor == 1 else [factor, *formula._tokens, "mul"]
        tokens += joint
    return _from_tokens(tokens or [0.0])


def from_prefix(program: Iterable[str | int | float], leaves: Sequence[Formula]) -> Formula:
    """The formula of an engine program, whose whole numbers are positions in ``leaves``."""
    tokens: list[Token] = []
    waiting: list[str | None] = []
    for step in program:
        if isinstance(step, str):
            # One None for each operand but the last.
            waiting += [step, *[None] * (OPERATORS[step].arity - 1)]
            continue
        tokens += leaves[step]._tokens if isinstance(step, int | np.integer) else [float(step)]
        while waiting and (operator := waiting.pop()) is not None:
            tokens.append(operator)
    return _from_tokens(tokens)


def simplify(formula: Formula) -> Formula:
    """A formula no larger, with exactly the same value on every row without gaps."""
    return _from_tokens(rewriting.simplify(formula._tokens))


def evaluate(formula: Formula, read: Callable[[Leaf], Values]) -> Values:
    """Compute a formula from its leaves' values. Without leaves, the result has no dimensions."""
    with np.errstate(all="ignore"):
        values = fold(
            formula,
            lambda leaf: admit(read(leaf)),
            np.asarray,
            lambda operator, operands: OPERATORS[operator].compute(*operands),
        )
    return np.asarray(values)


def fold(
    formula: Formula,
    on_leaf: Callable[[Leaf], T],
    on_constant: Callable[[float], T],
    on_operator: Callable[[str, list[T]], T],
) -> T:
    """Combine a formula from the leaves up, left to right, without recursion."""
    return walk(formula._tokens, on_leaf, on_constant, on_operator)


def leaves(formula: Formula) -> tuple[Leaf, ...]:
    """The distinct leaves, in order of first appearance."""
    return tuple(dict.fromkeys(token for token in formula._tokens if isinstance(token, Leaf)))


def terms(formula: Formula, notation: Notation) -> list[str]:
    return lay_out(formula._tokens, notation)
