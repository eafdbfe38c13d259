"""Where brackets go. Text, LaTeX and MathML share these rules and differ only in notation."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from string import Template
from typing import NamedTuple

from evofeat.formula.operators import ADDITIVE
from evofeat.formula.postfix import Leaf, Tokens, walk


class Binding(IntEnum):
    """How tightly a piece of a formula holds together."""

    COMPARISON = 0
    SUM = 1
    NEGATION = 2
    PRODUCT = 3
    POWER = 4
    ATOM = 5


class Notation(NamedTuple):
    """The marks of one output language."""

    # An operator's template calls its operands $a, $b and $c.
    templates: dict[str, str]
    # "add", "sub", "mul", "neg", and "div" unless a template draws it as a fraction.
    signs: dict[str, str]
    brackets: tuple[str, str]
    # Typeset, a minus sign needs brackets after another sign; in text `a * -2` is usual.
    is_typeset: bool
    leaf: Callable[[Leaf], str]
    number: Callable[[float], str]


@dataclass
class Piece:
    # A sum keeps its terms apart: that lets it grow in linear time, and wrap over lines.
    terms: list[str]
    binding: Binding
    starts_with_number: bool = False
    starts_with_minus: bool = False
    is_zero: bool = False
    # `-a`, unlike `-a * b`, can follow * or / as it is.
    is_negated_power: bool = False


def lay_out(tokens: Tokens, notation: Notation) -> list[str]:
    """The formula's top-level terms, each after the first starting with its sign."""
    return walk(
        tokens, partial(_leaf, notation), partial(_constant, notation), partial(_operator, notation)
    ).terms


def _leaf(notation: Notation, leaf: Leaf) -> Piece:
    is_bare_match = leaf.kind == "equals" and not notation.is_typeset
    return Piece([notation.leaf(leaf)], Binding.COMPARISON if is_bare_match else Binding.ATOM)


def _constant(notation: Notation, number: float) -> Piece:
    digits = notation.number(abs(number))
    has_power_of_ten = notation.is_typeset and "e" in repr(number)
    binding = Binding.POWER if number < 0 or has_power_of_ten else Binding.ATOM
    if number < 0:
        return Piece([notation.signs["neg"] + digits], binding, True, True)
    return Piece([digits], binding, True, is_zero=number == 0)


def _operator(notation: Notation, operator: str, operands: list[Piece]) -> Piece:
    if operator in notation.templates:
        return _template(notation, operator, operands)
    left, right = operands
    if operator == "sub" and left.is_zero and _reads_as_negation(right):
        text = notation.signs["neg"] + "".join(right.terms)
        is_power = right.binding >= Binding.POWER
        return Piece([text], Binding.NEGATION, starts_with_minus=True, is_negated_power=is_power)
    return _infix(notation, operator, left, right)


def _reads_as_negation(operand: Piece) -> bool:
    # `-2 * a` is a product with a negative constant, so 0 - 2 * a keeps its zero.
    return operand.binding >= Binding.PRODUCT and not operand.starts_with_number


def _infix(notation: Notation, operator: str, left: Piece, right: Piece) -> Piece:
    binding = Binding.SUM if operator in ADDITIVE else Binding.PRODUCT
    # Floating-point + and * are not associative, so a + (b + c) keeps its brackets.
    is_loose = right.binding <= binding and not right.is_negated_power
    if is_loose or (notation.is_typeset and right.starts_with_minus):
        right = _bracketed(notation, right)
    if left.binding < binding:
        left = _bracketed(notation, left)
    tail = notation.signs[operator] + "".join(right.terms)
    if binding is Binding.SUM:
        left.terms.append(tail)
    else:
        left.terms[0] += tail
    return Piece(left.terms, binding, left.starts_with_number, left.starts_with_minus)


def _template(notation: Notation, operator: str, operands: list[Piece]) -> Piece:
    first = operands[0]
    if (operator == "square" and first.binding < Binding.ATOM) or (
        operator == "if" and first.binding is Binding.COMPARISON
    ):
        first = _bracketed(notation, first)
    texts = ("".join(piece.terms) for piece in (first, *operands[1:]))
    text = Template(notation.templates[operator]).substitute(dict(zip("abc", texts, strict=False)))
    if operator == "square":
        return Piece([text], Binding.POWER, first.starts_with_number)
    if operator == "if" and notation.is_typeset:
        return Piece([text], Binding.COMPARISON)
    return Piece([text], Binding.POWER if operator == "div" else Binding.ATOM)


def _bracketed(notation: Notation, piece: Piece) -> Piece:
    opening, closing = notation.brackets
    return Piece([opening + "".join(piece.terms) + closing], Binding.ATOM)
