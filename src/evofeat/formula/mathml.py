"""Typeset a formula in MathML Core, which browsers draw with no script or download."""

from html import escape

from evofeat.formula.layout import Notation
from evofeat.formula.postfix import Leaf
from evofeat.formula.spelling import spell_number, visible
from evofeat.formula.value import Formula, terms

_OPENING, _CLOSING = "<mrow><mo>(</mo>", "<mo>)</mo></mrow>"
_BARS = "<mrow><mo>|</mo><mrow>$a</mrow><mo>|</mo></mrow>"


def _text(text: str) -> str:
    # Browsers take <mtext> for space, and then misplace the gaps around a sign next to it.
    return f'<mi mathvariant="normal">{escape(visible(text))}</mi>'


def _number(number: float) -> str:
    digits, _, exponent = spell_number(number).replace("-", "−").partition("e")
    power = f"<mo>×</mo><msup><mn>10</mn><mn>{exponent}</mn></msup>" if exponent else ""
    return f"<mn>{digits}</mn>{power}"


def _leaf(leaf: Leaf) -> str:
    name = _text(leaf.column)
    if leaf.kind == "number":
        return name
    if leaf.value is None:
        test = "<mtext>&#160;is missing</mtext>"
    elif isinstance(leaf.value, str):
        test = "<mo>=</mo>" + _text(f"“{leaf.value}”")
    else:
        test = "<mo>=</mo>" + _number(leaf.value)
    return f"<mrow><mo>[</mo>{name}{test}<mo>]</mo></mrow>"


def _call(name: str, *operands: str) -> str:
    inside = "<mo>,</mo>".join(f"<mrow>{operand}</mrow>" for operand in operands)
    return f"<mrow><mi>{name}</mi>{_OPENING}{inside}{_CLOSING}</mrow>"


_MATHML = Notation(
    templates={
        "div": "<mfrac><mrow>$a</mrow><mrow>$b</mrow></mfrac>",
        "min": _call("min", "$a", "$b"),
        "max": _call("max", "$a", "$b"),
        "abs": _BARS,
        "square": "<msup><mrow>$a</mrow><mn>2</mn></msup>",
        "sqrt": f"<msqrt>{_BARS}</msqrt>",
        "log": _call("slog", "$a"),
        "if": "<mrow><mo>{</mo><mtable>"
        "<mtr><mtd>$b</mtd><mtd><mtext>if&#160;</mtext>$a<mo>&gt;</mo><mn>0</mn></mtd></mtr>"
        "<mtr><mtd>$c</mtd><mtd><mtext>otherwise</mtext></mtd></mtr>"
        "</mtable></mrow>",
    },
    signs={
        "add": '<mo form="infix">+</mo>',
        "sub": '<mo form="infix">−</mo>',
        "mul": "<mo>⋅</mo>",
        "neg": '<mo form="prefix">−</mo>',
    },
    brackets=(_OPENING, _CLOSING),
    is_typeset=True,
    leaf=_leaf,
    number=_number,
)


def mathml(formula: Formula) -> str:
    """One ``<math>`` element, safe to put in a page as it is."""
    return _math("".join(terms(formula, _MATHML)))


def mathml_terms(formula: Formula) -> list[str]:
    """One ``<math>`` element for each top-level term, so that a long sum can wrap."""
    return [_math(term) for term in terms(formula, _MATHML)]


def _math(content: str) -> str:
    return f'<math displaystyle="true">{content}</math>'
