"""Comparisons on rows that the search never saw."""

from evofeat.evaluation.comparison import evaluate
from evofeat.evaluation.recurrence import recurrence
from evofeat.evaluation.results import (
    CurvePoint,
    Evaluation,
    ModelScore,
    Scores,
    Stability,
    Verdict,
)

__all__ = [
    "CurvePoint",
    "Evaluation",
    "ModelScore",
    "Scores",
    "Stability",
    "Verdict",
    "evaluate",
    "recurrence",
]
