"""What a reader must be told to compute a model's formulas by hand."""

from typing import NamedTuple

from evofeat.formula import fold, leaves
from evofeat.methods.model import Model
from evofeat.table import Column


class Ingredients(NamedTuple):
    numeric_columns: list[Column]
    """Those that the formulas read as numbers, and whose gaps are therefore filled."""
    parts: set[str]
    """The operators and kinds of leaf in use, some of which need explaining."""


def ingredients(model: Model) -> Ingredients:
    parts: set[str] = set()
    for term in model.terms:
        fold(
            term.formula,
            lambda leaf: parts.add(leaf.kind),
            lambda _: None,
            lambda operator, _: parts.add(operator),
        )
    used = (leaf for term in model.terms for leaf in leaves(term.formula))
    names = {leaf.column for leaf in used if leaf.kind == "number"}
    return Ingredients([each for each in model.schema.columns if each.name in names], parts)
