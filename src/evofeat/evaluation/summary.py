"""From the results of the folds to one `Evaluation`."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from evofeat.evaluation import baselines
from evofeat.evaluation.fold import CONTENDERS, Contender, FoldResult
from evofeat.evaluation.results import (
    MODEL_LABELS,
    CurvePoint,
    Evaluation,
    Kind,
    ModelName,
    ModelScore,
    Scores,
)
from evofeat.evaluation.selection import stability_of
from evofeat.evaluation.splits import Plan
from evofeat.evaluation.verdict import Evidence, judge
from evofeat.evaluation.wording import metric_label


def summarise(
    kind: Kind, plan: Plan, metrics: tuple[str, ...], folds: Sequence[FoldResult], n_hurried: int
) -> Evaluation:
    """`n_hurried` is the number of folds whose search ran out of time."""
    estimators = tuple(fold.estimator for fold in folds)
    rows = tuple(_row(kind, contender, metrics, folds) for contender in CONTENDERS[kind])
    n_folds = len(plan.splits)
    unfinished = f" (incomplete: {len(folds)} of {n_folds} folds)" if len(folds) < n_folds else ""
    return Evaluation(
        kind=kind,
        protocol=plan.protocol + unfinished,
        metrics=metrics,
        models=rows,
        verdict=judge(_evidence(kind, metrics[0], rows, folds, n_folds)),
        n_folds=n_folds,
        estimators=estimators,
        notes=(*plan.notes, *_notes(rows, folds, n_hurried)),
        curve=_curve(metrics[0], folds),
        stability=stability_of(estimators) if kind == "selector" else None,
    )


def _row(
    kind: Kind, contender: Contender, metrics: Sequence[str], folds: Sequence[FoldResult]
) -> ModelScore:
    model, features = contender
    measured = [fold.measurements[contender] for fold in folds]
    nodes = [each.nodes for each in measured if each.nodes is not None]
    estimator = folds[0].estimator
    foreign = model == "estimator" and not _has_formulas(estimator)
    return ModelScore(
        model=model,
        features=features,
        label=type(estimator).__name__ if foreign else MODEL_LABELS[model],
        features_label=_features_label(kind, contender, folds),
        scores={name: Scores(tuple(each.scores[name] for each in measured)) for name in metrics},
        size=fmean(nodes) if nodes else None,
    )


def _features_label(kind: Kind, contender: Contender, folds: Sequence[FoldResult]) -> str:
    model, features = contender
    estimator = folds[0].estimator
    if model == "majority" or kind == "classifier":
        return ""
    if features == "original":
        return "all columns" if kind == "selector" else "columns"
    if features == "selected":
        counts = [int(fold.estimator.get_support().sum()) for fold in folds]
        fewest, most = min(counts), max(counts)
        return f"{most:,} selected" if fewest == most else f"{fewest:,} to {most:,} selected"
    if not _has_formulas(estimator):
        return "new features"
    return "columns + formulas" if getattr(estimator, "keep_original", False) else "formulas"


def _has_formulas(estimator: Any) -> bool:
    return hasattr(estimator, "formulas_")


def _found_nothing(estimator: Any) -> bool:
    if hasattr(estimator, "get_support"):
        return not estimator.get_support().any()
    return _has_formulas(estimator) and not estimator.formulas_


def _evidence(
    kind: Kind, metric: str, rows: Sequence[ModelScore], folds: Sequence[FoldResult], n_folds: int
) -> Evidence:
    scores = {(row.model, row.features): row.scores[metric] for row in rows}
    first = folds[0]
    if kind == "selector":
        subject = "the selected columns"
    elif _has_formulas(first.estimator):
        subject = "the formulas"
    else:
        subject = "the new features" if kind == "transformer" else "the estimator's predictions"
    return Evidence(
        kind=kind,
        metric=metric,
        means={key: each.mean for key, each in scores.items()},
        samples={
            key: first.measurements[key].parts if n_folds == 1 else each.folds
            for key, each in scores.items()
        },
        # The parts of a lone test set share no rows, and the model is what it is.
        overlap=0 if n_folds == 1 else first.n_test_rows / first.n_training_rows,
        subject=subject,
        found_nothing=all(_found_nothing(fold.estimator) for fold in folds),
    )


def _curve(metric: str, folds: Sequence[FoldResult]) -> tuple[CurvePoint, ...]:
    def scores(size: int, model: ModelName) -> Scores:
        return Scores(tuple(fold.curve[size][model].scores[metric] for fold in folds))

    sizes = [size for size in folds[0].curve if all(size in fold.curve for fold in folds)]
    return tuple(CurvePoint(n, scores(n, "forest"), scores(n, "logistic")) for n in sizes)


def _notes(
    rows: Sequence[ModelScore], folds: Sequence[FoldResult], n_hurried: int
) -> Iterator[str]:
    def in_folds(count: int) -> str:
        return f" in {count} of {len(folds)} folds" if len(folds) > 1 else ""

    if n_hurried:
        yield f"The time limit cut the search short{in_folds(n_hurried)}; more time may do better."
    n_empty = sum(_found_nothing(fold.estimator) for fold in folds)
    if 0 < n_empty < len(folds):
        yield f"The search found nothing{in_folds(n_empty)}."
    for metric, scores in rows[0].scores.items():
        if n_undefined := sum(not math.isfinite(score) for score in scores.folds):
            yield (
                f"The {metric_label(metric)} is undefined{in_folds(n_undefined)}, "
                "as happens when the test rows hold only one class."
            )
    if note := baselines.size_note(max(fold.n_training_rows for fold in folds)):
        yield note
