"""What a report is made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evofeat.evaluation.results import Evaluation
from evofeat.methods.model import Model, model_of
from evofeat.report.charts.classes import ClassSample, sample_classes
from evofeat.table import Table


@dataclass(frozen=True, eq=False)
class Provenance:
    """An estimator fitted on all of ``X`` and ``y``, and what is known about that fit."""

    estimator: Any
    X: Any
    y: Any
    evaluation: Evaluation | None = None
    source: str = "the table"
    target: str = "the label"
    read: Sequence[str] = ()
    """What was read from the file, line by line."""
    notes: Sequence[str] = ()
    """Warnings that a reader must see before trusting the result."""
    command: Sequence[str] = ()
    """The words of the command line that repeats the run."""

    @property
    def model(self) -> Model:
        return model_of(self.estimator)

    @property
    def folds(self) -> Sequence[Any]:
        """The estimator as fitted in each fold, if there are enough to compare."""
        estimators = self.evaluation.estimators if self.evaluation else ()
        return estimators if len(estimators) > 1 else ()

    @cached_property
    def sample(self) -> ClassSample:
        return sample_classes(self.y)

    @cached_property
    def sampled_table(self) -> Table:
        """The rows of ``sample``: the charts cost the same however tall the table is."""
        return Table(self.X, self.model.schema, by_position=True).take(self.sample.rows)
