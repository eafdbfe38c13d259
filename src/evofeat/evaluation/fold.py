"""Scoring one fold: the estimator as fitted on its training rows, and the baselines."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evofeat.evaluation import baselines
from evofeat.evaluation.baselines import Inputs
from evofeat.evaluation.metrics import Metric, Predictions
from evofeat.evaluation.results import Features, Kind, ModelName
from evofeat.evaluation.selection import subsets_by_size
from evofeat.evaluation.splits import Labelled, take_rows
from evofeat.table import Table

Contender = tuple[ModelName, Features]

CONTENDERS: dict[Kind, tuple[Contender, ...]] = {
    "classifier": (
        ("majority", "original"),
        ("tree", "original"),
        ("logistic", "original"),
        ("forest", "original"),
        ("estimator", "original"),
    ),
    "transformer": (
        ("majority", "original"),
        ("tree", "original"),
        ("tree", "new"),
        ("logistic", "original"),
        ("logistic", "new"),
        ("forest", "original"),
    ),
    "selector": (
        ("majority", "original"),
        ("logistic", "original"),
        ("logistic", "selected"),
        ("forest", "original"),
        ("forest", "selected"),
    ),
}

# A lone test set is also scored in this many parts, whose spread stands in for that of folds.
TEST_PARTS = 10


@dataclass(frozen=True)
class Measurement:
    """One model on one fold."""

    scores: dict[str, float]
    nodes: int | None
    parts: tuple[float, ...]
    """The main metric on each part of a lone test set."""


@dataclass(frozen=True)
class FoldResult:
    estimator: Any
    measurements: dict[Contender, Measurement]
    n_training_rows: int
    n_test_rows: int
    curve: dict[int, dict[ModelName, Measurement]] = field(default_factory=dict)


@dataclass(frozen=True)
class Scoring:
    """How every fold is scored."""

    kind: Kind
    metrics: Mapping[str, Metric]
    seed: int | None
    n_jobs: int
    in_parts: bool
    checkpoint: Callable[[], None]
    """Called between models; raises to abandon the fold."""


class FoldScorer:
    """Fits the baselines on the training rows of a fold and scores everything on its test rows."""

    def __init__(self, estimator: Any, train: Labelled, test: Labelled, scoring: Scoring) -> None:
        self.estimator, self.test, self.scoring = estimator, test, scoring
        self.n_training_rows = len(train.y)
        self.classes = np.unique(train.y)
        self.train = train.take(baselines.training_sample(train.y, scoring.seed))
        # The baselines get the same encoded columns as the search, learnt from the same rows.
        self.table = Table.learn(
            self.train.X,
            categorical_features=getattr(estimator, "categorical_features", None),
            never_set_aside=getattr(estimator, "never_set_aside", None),
        )
        self.original = baselines.prepared(
            self.table.matrix(), Table(test.X, self.table.schema).matrix()
        )
        self._on_columns: dict[tuple[ModelName, bytes], Measurement] = {}

    def result(self) -> FoldResult:
        kind = self.scoring.kind
        new = self._new_features() if kind == "transformer" else None
        measurements = {}
        for model, features in CONTENDERS[kind]:
            if model == "estimator":
                measured = self._measure(self.estimator, self.test.X)
            elif new is not None and features == "new":
                measured = self._baseline(model, new)
            else:
                chosen = self.estimator.get_support(True) if features == "selected" else None
                measured = self._baseline_on_columns(model, chosen)
            measurements[model, features] = measured
        curve = self._curve() if kind == "selector" else {}
        return FoldResult(
            self.estimator, measurements, self.n_training_rows, len(self.test.y), curve
        )

    def _new_features(self) -> Inputs:
        transform = self.estimator.transform
        return baselines.prepared(transform(self.train.X), transform(self.test.X))

    def _curve(self) -> dict[int, dict[ModelName, Measurement]]:
        subsets = subsets_by_size(self.estimator)
        if not subsets:
            return {}
        subsets[self.table.n_columns] = np.arange(self.table.n_columns)
        models: tuple[ModelName, ...] = ("forest", "logistic")
        return {
            size: {model: self._baseline_on_columns(model, columns) for model in models}
            for size, columns in subsets.items()
        }

    def _baseline_on_columns(self, model: ModelName, columns: np.ndarray | None) -> Measurement:
        """A baseline on some of the user's columns (None for all), fitted only once."""
        owners = np.asarray(self.table.leaf_columns)
        leaves = np.isin(owners, owners if columns is None else columns)
        key = (model, leaves.tobytes())
        if key not in self._on_columns:
            inputs = self.original if leaves.all() else self.original.columns(leaves)
            self._on_columns[key] = self._baseline(model, inputs)
        return self._on_columns[key]

    def _baseline(self, model: ModelName, inputs: Inputs) -> Measurement:
        self.scoring.checkpoint()
        fitted = baselines.fit_baseline(
            model, inputs.train, self.train.y, self.scoring.seed, self.scoring.n_jobs
        )
        return self._measure(fitted, inputs.test)

    def _measure(self, model: Any, X: Any) -> Measurement:
        y, metrics = self.test.y, self.scoring.metrics
        predictions = Predictions(model, X, y, self.classes)
        scores = {name: metric(predictions) for name, metric in metrics.items()}
        main = next(iter(metrics.values()))
        parts = tuple(
            main(Predictions(model, take_rows(X, rows), y[rows], self.classes))
            for rows in (_deal(y) if self.scoring.in_parts else ())
        )
        return Measurement(scores, baselines.count_nodes(model), parts)


def _deal(y: np.ndarray) -> list[np.ndarray]:
    """The rows dealt out like cards, class by class, so that the parts are alike."""
    order = np.argsort(y, kind="stable")
    return [order[start::TEST_PARTS] for start in range(min(TEST_PARTS, len(y)))]
