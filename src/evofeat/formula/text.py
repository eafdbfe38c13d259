"""Print a formula as the text that the parser reads back."""

from evofeat.formula.layout import Notation, lay_out
from evofeat.formula.postfix import Leaf, Tokens
from evofeat.formula.spelling import spell_name, spell_number, spell_value


def _leaf(leaf: Leaf) -> str:
    name = spell_name(leaf.column)
    if leaf.kind == "equals":
        return f"{name} == {spell_value(leaf.value)}"
    return f"is_missing({name})" if leaf.kind == "missing" else name


_TEXT = Notation(
    templates={
        "min": "min($a, $b)",
        "max": "max($a, $b)",
        "abs": "abs($a)",
        "square": "$a^2",
        "sqrt": "sqrt($a)",
        "log": "slog($a)",
        "if": "if($a > 0, $b, $c)",
    },
    signs={"add": " + ", "sub": " - ", "mul": " * ", "div": " / ", "neg": "-"},
    brackets=("(", ")"),
    is_typeset=False,
    leaf=_leaf,
    number=spell_number,
)


def text(tokens: Tokens) -> str:
    return "".join(lay_out(tokens, _TEXT))
