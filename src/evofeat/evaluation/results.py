"""What an evaluation found, as plain records. Scores are higher-is-better throughout."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

Kind = Literal["classifier", "transformer", "selector"]
ModelName = Literal["majority", "tree", "logistic", "forest", "estimator"]
Features = Literal["original", "new", "selected"]
Outcome = Literal["better", "same", "worse", "chance", "unknown"]

MODEL_LABELS: dict[ModelName, str] = {
    "majority": "Majority class",
    "tree": "Decision tree",
    "logistic": "Logistic regression",
    "forest": "Random forest",
    "estimator": "Formulas",
}


@dataclass(frozen=True)
class Scores:
    """One metric of one model, fold by fold; NaN where the metric is undefined on a fold."""

    folds: tuple[float, ...]

    @property
    def mean(self) -> float:
        defined = self._defined()
        return float(defined.mean()) if len(defined) else float("nan")

    @property
    def std(self) -> float | None:
        """The sample standard deviation over the folds; None with a single fold."""
        defined = self._defined()
        return float(defined.std(ddof=1)) if len(defined) > 1 else None

    def _defined(self) -> np.ndarray:
        folds = np.array(self.folds, dtype=float)
        return folds[np.isfinite(folds)]


@dataclass(frozen=True)
class ModelScore:
    """One row of the comparison: a model on a set of features."""

    model: ModelName
    features: Features
    label: str
    """The model's name for people, such as "Decision tree"."""
    features_label: str
    """Such as "original columns" or "columns + formulas"; empty for the majority class."""
    scores: Mapping[str, Scores]
    """By metric, in the order of `Evaluation.metrics`."""
    size: float | None
    """Mean number of nodes, for a tree, a forest or a model made of formulas."""

    @property
    def uses_estimator(self) -> bool:
        """Whether this row shows the estimator at work, rather than a baseline."""
        return self.model == "estimator" or self.features != "original"


@dataclass(frozen=True)
class CurvePoint:
    """The main metric when each fold keeps its own best `n_columns` columns."""

    n_columns: int
    forest: Scores
    logistic: Scores


@dataclass(frozen=True)
class Stability:
    """How well the folds agree on a selection."""

    index: float | None
    """Nogueira's index: 1 for identical selections, about 0 for random ones; None if undefined."""
    shares: tuple[float, ...]
    """For each of the user's columns, the share of the folds that selected it."""
    n_selected: tuple[int, ...]
    """For each fold, the number of columns it selected."""


@dataclass(frozen=True)
class Verdict:
    """The comparison in plain words. A gap within the spread of the folds counts as none."""

    outcome: Outcome
    """Against the baselines; "chance" is no better than the majority class."""
    headline: str
    detail: str

    def __str__(self) -> str:
        return f"{self.headline} {self.detail}".strip()


@dataclass(frozen=True, repr=False)
class Evaluation:
    """An estimator beside the baselines, on rows that none of them saw."""

    kind: Kind
    protocol: str
    """Such as "5-fold stratified cross-validation"; says so if some folds did not finish."""
    metrics: tuple[str, ...]
    """The metric asked for, then balanced accuracy if the classes are uneven."""
    models: tuple[ModelScore, ...]
    """In the order to show them, the majority class first."""
    verdict: Verdict
    n_folds: int
    """The number planned; `estimators` is shorter if the evaluation was cut short."""
    estimators: tuple[Any, ...]
    """The estimator as fitted in each finished fold."""
    notes: tuple[str, ...] = ()
    """Whole sentences on anything that qualifies the scores."""
    curve: tuple[CurvePoint, ...] = field(default=())
    """For selectors; the last point is all the columns."""
    stability: Stability | None = None
    """For selectors, given two folds or more."""

    @property
    def metric(self) -> str:
        return self.metrics[0]

    @property
    def complete(self) -> bool:
        return len(self.estimators) == self.n_folds

    def __repr__(self) -> str:
        from evofeat.evaluation.wording import as_text

        return as_text(self)
