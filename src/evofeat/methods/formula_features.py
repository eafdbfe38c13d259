"""Formulas that add to what the columns already give."""

from collections.abc import Sequence
from typing import Any, ClassVar

from evofeat.methods.base import BaseTransformer, FloatArray, Problem, WeightedFit
from evofeat.methods.model import Term
from evofeat.methods.parameters import Rule, optional, whole
from evofeat.methods.stagewise.construction import construct
from evofeat.methods.stagewise.options import FUNCTIONS, Options


class FormulaFeatures(WeightedFit, BaseTransformer):
    """New columns that give a linear model what the table's own columns do not.

    Parameters
    ----------
    max_formulas : int or None, default=None
        The most formulas. None allows 30, or two for each class up to 100.
    max_size : int, default=15
        The most nodes in one formula. A column, a constant and an operator are one each.
    functions : sequence of str
        The operators. "sqrt", "log" and "if" can be added to the default ones.
    keep_original : bool, default=True
        Put out the columns, filled and encoded, ahead of the formulas. If false, the formulas are
        those of ``FormulaClassifier``, lone columns included.
    population_size, generations, n_runs
        The budget of each round of the search, which has at least one run for each class (up to 8).
    class_weight : dict, "balanced" or None, default=None
        Multiplies ``sample_weight``.

    Attributes
    ----------
    formulas_ : list of Formula
        The most useful first. Empty if nothing did better than chance.
    contributions_ : ndarray
        For each formula, the fall in training log loss per row when it joins the kept columns
        and the formulas before it.
    """

    _rules: ClassVar[dict[str, Rule]] = {"max_formulas": optional(whole(1))}

    contributions_: FloatArray

    def __init__(
        self,
        *,
        max_formulas: int | None = None,
        max_size: int = 15,
        functions: Sequence[str] = FUNCTIONS,
        keep_original: bool = True,
        population_size: int = 400,
        generations: int = 15,
        n_runs: int = 2,
        class_weight: Any = None,
        categorical_features: Any = None,
        never_set_aside: Any = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.max_formulas = max_formulas
        self.max_size = max_size
        self.functions = functions
        self.keep_original = keep_original
        self.population_size = population_size
        self.generations = generations
        self.n_runs = n_runs
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.never_set_aside = never_set_aside
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _search(self, problem: Problem) -> list[Term]:
        options = Options.of(self, len(problem.classes))
        found = construct(problem, options, beside_columns=self.keep_original)
        self.contributions_ = found.contributions
        return found.terms
