"""Grows a model one term at a time, from a pool that evolution keeps filling."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from evofeat.methods.base import FloatArray
from evofeat.methods.stagewise.candidates import Candidate
from evofeat.methods.stagewise.evolution import Evolution
from evofeat.methods.stagewise.pool import Pool
from evofeat.methods.stagewise.prices import Choices, Prices
from evofeat.methods.stagewise.stage import Stage

_MISSES = 2
_TRIES = 4
_TYPICAL_SIZE = 4
_AMPLE_ROWS = 600
_PRICE_BESIDE_COLUMNS = 4.5
_CORRELATION_OF_A_COPY = 0.995


def cost(stage: Stage, prices: Prices) -> float:
    """What the search lowers."""
    return stage.fit.penalised_loss + prices.of(term.formula for term in stage.terms)


class Search:
    def __init__(self, evolution: Evolution) -> None:
        self.evolution = evolution
        self.control, self.options = evolution.problem.control, evolution.options
        self.vocabulary = evolution.vocabulary
        self.pool = Pool(self.vocabulary, self.options.max_size)
        self._refused: set[Candidate] = set()
        self.choices = Choices(
            self.vocabulary.n_table_leaves,
            len(self.options.functions),
            len(evolution.problem.classes),
        )

    def prices(self, stage: Stage) -> Prices:
        prices = self.choices.ordinary_prices(len(stage.labels.y), stage.unexplained)
        # Beside the columns, on this many rows, a gain that chance could give is seldom real.
        if stage.n_free and stage.labels.n_informative >= _AMPLE_ROWS:
            return Prices(prices.per_node, _PRICE_BESIDE_COLUMNS)
        return prices

    def gains(self, stage: Stage) -> FloatArray:
        """Of each member of the pool."""
        return stage.gains(self.pool.z, stage.ridge * self.pool.sizes)

    def refill(self, stage: Stage, price: float) -> None:
        targets = [residuals.abridged(stage.n_free) for residuals in stage.residuals]
        self.pool.add(self.evolution.best(targets, price=price, ridge=stage.ridge * _TYPICAL_SIZE))

    def grow(self, stage: Stage) -> Stage:
        misses = 0
        for _ in range(2 * self.options.max_formulas):
            stage, prices = stage.with_terms(stage.terms, stage.fitting_ridge), self.prices(stage)
            # While short formulas still earn many times their price, long ones must compete.
            rate = (self.gains(stage) / prices.of_size(self.pool.sizes)).max(initial=0)
            self.refill(stage, prices.per_node * max(1, rate / 4))
            before = stage
            for _ in range(max(2, len(stage.neediest) // 2)):
                if not (grown := self.add_best(stage, prices)):
                    break
                stage = prune(grown, prices)
                if self.control.expired:
                    break
            misses = misses + 1 if stage is before else 0
            if misses == _MISSES or self.control.expired:
                break
        return stage

    def add_best(self, stage: Stage, prices: Prices) -> Stage | None:
        """The model with one more term, if one pays. A full model gives up its weakest for it."""
        for term in islice(self._promising(stage, prices), _TRIES):
            grown = stage.with_terms([*stage.terms, term])
            if len(grown.terms) > self.options.max_formulas:
                grown = grown.without(_weakest(grown, prices)[0])
            if term in grown.terms and cost(grown, prices) < cost(stage, prices):
                return grown
            if self.control.expired:
                break
            # The score test would go on overrating it, and keep the others from their turn.
            self._refused.add(term)
        return None

    def _promising(self, stage: Stage, prices: Prices) -> Iterator[Candidate]:
        own_prices = prices.of_size(self.pool.sizes)
        worth = self.gains(stage) - own_prices
        # Between worth and worth per node, so that the plain explanations come first.
        for i in np.argsort(-worth / np.sqrt(own_prices), kind="stable")[: np.sum(worth > 0)]:
            term = self.pool.members[i]
            likeness = np.abs(stage.design[1:] @ term.z).max(initial=0) / len(term.z)
            if term not in self._refused and likeness < _CORRELATION_OF_A_COPY:
                yield term


def prune(stage: Stage, prices: Prices) -> Stage:
    """Drop the terms that others have made useless."""
    while stage.terms and not stage.control.expired:
        weakest, may_go = _weakest(stage, prices)
        if not may_go or cost(pruned := stage.without(weakest), prices) > cost(stage, prices):
            break
        stage = pruned
    return stage


def _weakest(stage: Stage, prices: Prices) -> tuple[Candidate, bool]:
    """The term worth least, and whether that is little enough to try a fit without it."""
    own_prices = prices.of_size(np.array([term.formula.size for term in stage.terms]))
    losses = stage.losses_without()
    i = np.argmin(losses - own_prices)
    return stage.terms[i], losses[i] < 3 * own_prices[i] + 3
