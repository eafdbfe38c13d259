"""The recommended selector."""

from typing import Any, ClassVar

import numpy as np

from evofeat.methods.base import BaseSelector, FloatArray, IntArray, Problem, WeightedFit
from evofeat.methods.parameters import Rule, flag, whole
from evofeat.methods.ranking import best_columns, rank
from evofeat.methods.relevance.bins import Bins
from evofeat.methods.relevance.evidence import difference_evidence, trend_evidence
from evofeat.methods.relevance.records import Group, Interaction, Stability


class FormulaSelector(WeightedFit, BaseSelector):
    """Keeps every column that says something about the label."""

    _rules: ClassVar[dict[str, Rule]] = {"drop_redundant": flag, "n_resamples": whole(0)}

    scores_: FloatArray
    ranking_: IntArray
    interactions_: list[Interaction]
    groups_: list[Group]
    stability_: Stability | None

    def __init__(
        self,
        *,
        n_features_to_select: int | None = None,
        drop_redundant: bool = False,
        n_resamples: int = 0,
        class_weight: Any = None,
        categorical_features: Any = None,
        never_set_aside: Any = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.drop_redundant = drop_redundant
        self.n_resamples = n_resamples
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.never_set_aside = never_set_aside
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _search(self, problem: Problem) -> IntArray:
        table = problem.table
        bins = Bins(table, problem.control, problem.rng)
        evidence = np.zeros(table.n_columns)
        for leaves in bins.batches(np.arange(bins.n_leaves)):
            tables = bins.tally(leaves, problem.y, problem.weights)[:, :, None]
            best = np.maximum(trend_evidence(tables), difference_evidence(tables))
            np.maximum.at(evidence, table.leaf_columns[leaves], best)
        self.scores_ = 2 * evidence / table.n_rows
        self.ranking_ = rank(self.scores_)
        self.interactions_, self.groups_, self.stability_ = [], [], None
        n_relevant = int((evidence > np.log(2 * bins.n_leaves / 0.05)).sum())
        return best_columns(self.ranking_, self.n_features_to_select or n_relevant, table)
