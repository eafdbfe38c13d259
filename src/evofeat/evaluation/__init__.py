"""Comparisons on rows that the search never saw."""

from evofeat.evaluation.comparison import evaluate
from evofeat.evaluation.recurrence import recurrence
from evofeat.evaluation.results import (
    CurvePoint,
    Evaluation,
    HeldOut,
    ModelScore,
    Scores,
    SizePoint,
    Stability,
    Verdict,
)

__all__ = [
    "CurvePoint",
    "Evaluation",
    "HeldOut",
    "ModelScore",
    "Scores",
    "SizePoint",
    "Stability",
    "Verdict",
    "evaluate",
    "recurrence",
]
