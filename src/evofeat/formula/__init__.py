"""The expression as a value: operators, printers, parser, simplifier and NumPy evaluation."""

from evofeat.formula.arithmetic import LARGEST, SMALLEST, limit
from evofeat.formula.latex import latex, latex_number, latex_text
from evofeat.formula.mathml import mathml, mathml_terms
from evofeat.formula.operators import OPERATORS
from evofeat.formula.postfix import MAX_DEPTH, MAX_SIZE, Leaf
from evofeat.formula.spelling import spell_name, spell_number
from evofeat.formula.value import (
    Formula,
    apply,
    column,
    constant,
    equals,
    evaluate,
    fold,
    from_prefix,
    is_missing,
    leaves,
    simplify,
    weighted_sum,
)

__all__ = [
    "LARGEST",
    "MAX_DEPTH",
    "MAX_SIZE",
    "OPERATORS",
    "SMALLEST",
    "Formula",
    "Leaf",
    "apply",
    "column",
    "constant",
    "equals",
    "evaluate",
    "fold",
    "from_prefix",
    "is_missing",
    "latex",
    "latex_number",
    "latex_text",
    "leaves",
    "limit",
    "mathml",
    "mathml_terms",
    "simplify",
    "spell_name",
    "spell_number",
    "weighted_sum",
]
