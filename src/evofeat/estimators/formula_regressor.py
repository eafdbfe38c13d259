"""A model of effects for numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from typing import Any, ClassVar

import numpy as np

from evofeat.arrays import FloatArray
from evofeat.engine import Control
from evofeat.estimators.base import BaseRegressor, WeightedFit
from evofeat.estimators.base.lawful import Lawful
from evofeat.estimators.docstrings import documented
from evofeat.estimators.shared_docs import COMMON, EFFECTS
from evofeat.estimators.signatures import EffectParameters, with_parameters
from evofeat.fitting.balance import balanced
from evofeat.fitting.large_losses import capped
from evofeat.fitting.losses import NUMERIC_LOSSES
from evofeat.fitting.losses.choosing import loss_of
from evofeat.fitting.problem import Problem
from evofeat.fitting.spread import with_spread
from evofeat.formula import Formula
from evofeat.model.fitted import Model
from evofeat.parameters import COLUMN, EFFECT_RULES, LAW_RULES, Rule, between, one_of, optional
from evofeat.search.effects import construct
from evofeat.search.laws import given_law
from evofeat.search.options import Options


@documented(COMMON, EFFECTS)
@with_parameters
class FormulaRegressor(EffectParameters, Lawful, WeightedFit, BaseRegressor):
    """Predicts a number from a few effects: curves, tables and pairs. ``print`` shows it whole.

    Parameters
    ----------
    law : str, Formula or None, default=None
        Your own formula, such as "Vmax * S / (Km + S)". It is fitted, and nothing is searched for.
    constants : sequence of str, dict or None, default=None
        The names in ``law`` to fit. A dict gives starting values, which are seldom needed.
    loss : "auto", "squared_error", "quantile", "poisson", "gamma" or "tweedie", default="auto"
        The last three have a log link, so that effects multiply and the predictions add up to the
        observed total. "auto" takes one where it predicts clearly better, or with an exposure.
    power : float or None, default=None
        Of the mean, to which the variance of ``loss="tweedie"`` is proportional. None is 1.5.
    quantile : float or None, default=None
        That ``loss="quantile"`` predicts. None is the median.
    exposure : str or None, default=None
        A column of ``X``, such as years insured. The prediction is that times ``exp(score)``.

    Attributes
    ----------
    loss_ : str
        The loss that was used.
    constants_ : DataFrame
        For a given or found law, each constant's ``value``, ``std_error``, and 95% ``low`` and
        ``high``. Empty without a law.
    alternatives_ : list of FormulaRegressor
        The other laws that the rows cannot tell from the one that was found.
    """

    law: str | Formula | None = None
    constants: Sequence[str] | Mapping[str, float] | None = None
    monotonic_cst: Mapping[str, int] | None = None
    loss: str = "auto"
    power: float | None = None
    quantile: float | None = None
    exposure: str | None = None
    offset: str | None = None

    _rules: ClassVar[dict[str, Rule]] = {
        **EFFECT_RULES,
        **LAW_RULES,
        "loss": one_of("auto", *NUMERIC_LOSSES),
        "power": optional(between(1, 2)),
        "quantile": optional(between(0, 1)),
        "exposure": optional(COLUMN),
    }

    contributions_: FloatArray = field(init=False)

    def _problem(self, X: Any, y: Any, sample_weight: Any, control: Control) -> Problem:
        problem = super()._problem(X, y, sample_weight, control)
        totals = problem.y
        if self.weights_are_counts and problem.rows is not None:
            # Rates that were repeated add up to their row's count again.
            totals = np.bincount(problem.rows, problem.y)
        loss = loss_of(self.get_params(deep=False), problem.y, totals)
        if problem.whole:
            problem.whole.partitions.census.check_range(loss)
        else:
            loss.check(problem.y, problem.rows)
        return replace(problem, given_loss=loss)

    def _build(self, found: Model, problem: Problem) -> Model:
        model = super()._build(found, problem)
        assert model.head is not None
        if model.law:
            return model
        return with_spread(balanced(model, problem) if model.head.link == "log" else model, problem)

    def _search(self, problem: Problem) -> Model:
        if self.law is not None or self.constants is not None:
            return given_law(problem, self.get_params(deep=False))
        options = Options.of(self, problem)
        # The user's own terms are owed the estimates that any GLM would give them.
        y = problem.y if options.formulas else capped(problem.outcome)
        return construct(replace(problem, y=y), options)
