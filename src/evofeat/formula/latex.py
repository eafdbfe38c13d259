"""Typeset a formula in LaTeX, for use in math mode with amsmath."""

from evofeat.formula.layout import Notation
from evofeat.formula.postfix import Leaf
from evofeat.formula.spelling import spell_number, visible
from evofeat.formula.value import Formula, terms

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)


def latex_text(text: str) -> str:
    """Any text as itself: nothing in it can act as a command."""
    # The empty group stops TeX from joining hyphens into a dash.
    return r"\text{" + visible(text).translate(_ESCAPES).replace("--", "-{}-{}") + "}"


def latex_number(number: float) -> str:
    digits, _, exponent = spell_number(number).partition("e")
    return rf"{digits} \times 10^{{{exponent}}}" if exponent else digits


def _leaf(leaf: Leaf) -> str:
    name = latex_text(leaf.column)
    if leaf.kind == "number":
        return name
    if leaf.value is None:
        return rf"\left[{name} \text{{ is missing}}\right]"
    value = latex_text(leaf.value) if isinstance(leaf.value, str) else latex_number(leaf.value)
    return rf"\left[{name} = {value}\right]"


_LATEX = Notation(
    templates={
        "div": r"\frac{$a}{$b}",
        "min": r"\min\left($a, $b\right)",
        "max": r"\max\left($a, $b\right)",
        "abs": r"\left|$a\right|",
        "square": "{$a}^{2}",
        "sqrt": r"\sqrt{\left|$a\right|}",
        "log": r"\operatorname{slog}\left($a\right)",
        "if": r"\begin{cases} $b & \text{if } $a > 0 \\ $c & \text{otherwise} \end{cases}",
    },
    signs={"add": " + ", "sub": " - ", "mul": r" \cdot ", "neg": "-"},
    brackets=(r"\left(", r"\right)"),
    is_typeset=True,
    leaf=_leaf,
    number=latex_number,
)


def latex_terms(formula: Formula) -> list[str]:
    """The formula cut before each top-level + or -, where a line may break."""
    return terms(formula, _LATEX)


def latex(formula: Formula) -> str:
    return "".join(latex_terms(formula))
