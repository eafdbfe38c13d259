"""Scores as words and numbers, the same in Python, on the command line and in the report."""

import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evofeat.evaluation.results import Evaluation, Scores

_METRIC_LABELS = {
    "roc_auc": "ROC AUC",
    "f1": "F1",
    "f1_macro": "macro F1",
    "neg_log_loss": "negative log loss",
}


def metric_label(metric: str) -> str:
    return _METRIC_LABELS.get(metric, metric.replace("_", " "))


def format_score(score: float) -> str:
    return f"{score:.3f}" if math.isfinite(score) else "n/a"


def format_scores(scores: "Scores") -> str:
    """The mean, and the standard deviation over the folds if there are several."""
    mean = format_score(scores.mean)
    return mean if scores.std is None else f"{mean} ± {scores.std:.3f}"


def format_size(nodes: float | None) -> str:
    return "" if nodes is None else f"{nodes:,.0f}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def joined(items: Sequence[str], conjunction: str = "and") -> str:
    """A list in words: "a, b and c"."""
    return f" {conjunction} ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def comparison_table(evaluation: "Evaluation") -> list[list[str]]:
    """A header, then one row for each of `evaluation.models`."""
    metrics = [capitalised(metric_label(metric)) for metric in evaluation.metrics]
    rows = [
        [
            row.label,
            row.features_label,
            *map(format_scores, row.scores.values()),
            format_size(row.size),
        ]
        for row in evaluation.models
    ]
    table = [["Model", "Input", *metrics, "Nodes"], *rows]
    if evaluation.kind == "classifier":  # Every model has the same input.
        return [[row[0], *row[2:]] for row in table]
    return table


def n_text_columns(evaluation: "Evaluation") -> int:
    """How many of the comparison's columns hold words; the rest hold numbers."""
    return 1 if evaluation.kind == "classifier" else 2


def as_text(evaluation: "Evaluation") -> str:
    table = comparison_table(evaluation)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = [
        "  ".join(
            cell.ljust(width) if position < n_text_columns(evaluation) else cell.rjust(width)
            for position, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in table
    ]
    prose = [textwrap.fill(text, 79) for text in (str(evaluation.verdict), *evaluation.notes)]
    return "\n".join([capitalised(evaluation.protocol), "", *lines, "", *prose])
