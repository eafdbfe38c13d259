"""Grows a model one term at a time, from a pool that evolution keeps filling."""

from collections.abc import Iterator, Sequence

import numpy as np

from evofeat.engine import Program
from evofeat.methods.base import FloatArray, Problem
from evofeat.methods.stagewise.candidates import Candidate
from evofeat.methods.stagewise.evolution import evolve
from evofeat.methods.stagewise.options import Options
from evofeat.methods.stagewise.pool import Pool
from evofeat.methods.stagewise.prices import Prices
from evofeat.methods.stagewise.stage import Stage
from evofeat.methods.stagewise.tuning import T
from evofeat.methods.stagewise.vocabulary import Vocabulary

_TRIES = 2
_SAME_TERM = 0.995


class Search:
    """Lowers a model's ``cost``: its penalised loss plus the price of its formulas."""

    def __init__(
        self, problem: Problem, vocabulary: Vocabulary, options: Options, min_size: int
    ) -> None:
        self.control, self.vocabulary, self.options = problem.control, vocabulary, options
        self.prices = Prices(vocabulary, len(options.functions), vocabulary.matrix.n_rows)
        self.pool = Pool(vocabulary, range(min_size, options.max_size + 1))
        self.problem = problem

    def cost(self, stage: Stage) -> float:
        return stage.fit.penalised_loss + self.prices.of_model([t.formula for t in stage.terms])

    def gains(self, stage: Stage) -> FloatArray:
        return stage.gains(self.pool.z, stage.ridge_of(self.pool.sizes))

    def refill(self, stage: Stage, price: float, seeds: Sequence[Program] = ()) -> None:
        targets = [stage.residuals[score].abridged(stage.n_free) for score in stage.neediest]
        self.pool.add(
            evolve(
                self.problem,
                self.vocabulary,
                self.options,
                targets,
                price=price,
                ridge=stage.ridge_of(4),
                seeds=seeds,
            )
        )

    def grow(self, stage: Stage) -> Stage:
        misses = 0
        for _ in range(2 * self.options.max_formulas):
            # While short formulas still earn many times their price, long ones must compete.
            rate = (self.gains(stage) / self.prices.of_size(self.pool.sizes)).max(initial=0)
            self.refill(stage, self.prices.per_node * max(1, T.thrift * rate / 2))
            before = stage
            for _ in range(max(T.steps, len(stage.neediest) // 2)):
                if not (grown := self.add_best(stage)):
                    break
                stage = self.prune(grown)
            misses = misses + 1 if stage is before else 0
            if misses == T.misses or self.control.expired:
                break
        return stage

    def add_best(self, stage: Stage) -> Stage | None:
        """The model with one more term, if one pays. A full model gives up its weakest for it."""
        for _, term in zip(range(_TRIES), self._promising(stage), strict=False):
            grown = stage.with_terms([*stage.terms, term])
            if len(grown.terms) > self.options.max_formulas:
                grown = grown.without(self._weakest(grown)[0])
            if term in grown.terms and self.cost(grown) < self.cost(stage):
                return grown
        return None

    def _promising(self, stage: Stage) -> Iterator[Candidate]:
        members, prices = self.pool.members, self.prices.of_size(self.pool.sizes)
        worth = self.gains(stage) - prices
        used = {name for term in stage.terms for name in term.formula.columns}
        for i in np.flatnonzero(worth > 0):
            worth[i] -= self.prices.fees(c for c in members[i].formula.columns if c not in used)
        # Between worth and worth per node, so that the plain explanations come first.
        for i in np.argsort(-worth / prices**T.thrift, kind="stable")[: np.sum(worth > 0)]:
            if np.abs(stage.design[1:] @ members[i].z).max(initial=0) < _SAME_TERM * len(
                members[i].z
            ):
                yield members[i]

    def prune(self, stage: Stage) -> Stage:
        """Drop the terms that later ones have made useless."""
        while stage.terms and not self.control.expired:
            weakest, may_go = self._weakest(stage)
            if not may_go or self.cost(pruned := stage.without(weakest)) > self.cost(stage):
                break
            stage = pruned
        return stage

    def _weakest(self, stage: Stage) -> tuple[Candidate, bool]:
        """The term worth least, and whether that is little enough to try a fit without it."""
        prices = self.prices.of_size(np.array([term.formula.size for term in stage.terms]))
        losses = stage.losses_without()
        i = np.argmin(losses - prices)
        return stage.terms[i], losses[i] < 3 * prices[i] + 3

    def polish(self, stage: Stage) -> Stage:
        for term in stage.terms:
            if term not in stage.terms or term.formula.size < T.polish or self.control.expired:
                continue
            rest = stage.without(term)
            self.refill(rest, 2 * self.prices.per_node, [term.program] * 20)
            other = self.add_best(rest)
            if other and self.cost(other) < self.cost(stage):
                stage = other
        return self.prune(stage)
