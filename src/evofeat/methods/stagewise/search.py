"""Grows a model one term at a time, from a pool that evolution keeps filling."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from evofeat.engine import Program, Settings, Task
from evofeat.engine.measures import Gain
from evofeat.methods.base import Problem
from evofeat.methods.stagewise.candidates import Candidate
from evofeat.methods.stagewise.stage import Stage
from evofeat.methods.stagewise.tuning import T
from evofeat.methods.stagewise.vocabulary import Vocabulary

FUNCTIONS = ("add", "sub", "mul", "div", "min", "max", "abs", "square", "sqrt")
_SCORES_PER_ROUND = 8


class Options(NamedTuple):
    max_formulas: int
    max_size: int
    functions: tuple[str, ...]
    population_size: int
    generations: int
    n_runs: int

    @classmethod
    def of(cls, estimator: Any) -> "Options":
        options = cls(*(getattr(estimator, name) for name in cls._fields))
        return options._replace(functions=tuple(dict.fromkeys(map(str, options.functions))))


class Search:
    def __init__(self, problem: Problem, vocabulary: Vocabulary, options: Options) -> None:
        self.problem, self.vocabulary, self.options = problem, vocabulary, options
        self.n_classes = len(problem.classes)
        self.node_price = T.node_price * math.log(
            vocabulary.n_table_leaves + len(options.functions)
        )
        self.pool: dict[Program, Candidate | None] = {}
        self.members: list[Candidate] = []
        self.z = np.empty((0, vocabulary.matrix.n_rows), np.float32)
        self.prices = np.empty(0)
        self.admit([(leaf,) for leaf in range(len(vocabulary.formulas))])
        self.fees = {}
        for leaf, evidence in zip(vocabulary.formulas, vocabulary.evidence, strict=False):
            for name in leaf.columns:
                fee = T.entry_fee * max(
                    0, math.log(vocabulary.n_table_leaves) + 2 - max(0, evidence - self.n_classes)
                )
                self.fees[name] = min(self.fees.get(name, fee), fee)

    def price(self, term: Candidate) -> float:
        return (
            self.node_price * term.formula.size + T.term_price + T.dof_price * (self.n_classes - 2)
        )

    def fee(self, columns) -> float:
        return sum(self.fees[name] for name in columns)

    def cost(self, stage: Stage) -> float:
        columns = {name for term in stage.terms for name in term.formula.columns}
        return (
            stage.fit.penalised_loss + sum(map(self.price, stage.terms)) + self.fee(sorted(columns))
        )

    def admit(self, programs: Sequence[Program]) -> None:
        new = []
        for program in programs:
            if program not in self.pool:
                self.pool[program] = found = self.vocabulary.candidate(program)
                if found and found.formula.size <= self.options.max_size:
                    new.append(found)
        if new:
            self.members += new
            self.z = np.vstack([self.z, *(each.z for each in new)], dtype=np.float32)
            self.prices = np.append(self.prices, [self.price(each) for each in new])

    def evolve(self, stage: Stage, scores: Sequence[int], price: float, seeds=()) -> list:
        options, vocabulary = self.options, self.vocabulary
        settings = Settings(
            population_size=options.population_size,
            generations=options.generations,
            initial_depth=3,
            max_depth=8,
            max_size=options.max_size,
            functions=options.functions,
            depth_rule="fixed",
            constants=T.constants,
            constant_share=0.03,
            size_price=price,
        )
        tasks = []
        for score in scores:
            gain = Gain(*stage.residuals(score), ridge=stage.ridge, reach=T.reach)
            tasks += [
                Task(
                    gain,
                    settings,
                    seed,
                    leaf_weights=vocabulary.odds,
                    leaf_sizes=vocabulary.sizes,
                    n_best=T.n_best,
                    first_programs=seeds,
                )
                for seed in self.problem.seeds(math.ceil(options.n_runs / len(scores)))
            ]
        return self.problem.control.run(vocabulary.matrix, tasks, skip_late=True)

    def neediest(self, stage: Stage) -> list[int]:
        errors = np.square(stage.labels.targets() - stage.probabilities) @ stage.labels.weights
        return np.argsort(-errors, kind="stable")[:_SCORES_PER_ROUND].tolist()

    def add_best(self, stage: Stage) -> Stage | None:
        gains = stage.gains(self.z, self.neediest(stage))
        worth = gains - self.prices
        if T.entry_fee:
            used = {name for term in stage.terms for name in term.formula.columns}
            for i in np.flatnonzero(worth > 0):
                worth[i] -= self.fee(c for c in self.members[i].formula.columns if c not in used)
        merit = worth / self.prices**T.thrift
        taken = {term.formula for term in stage.terms}
        order = (
            i for i in np.argsort(-merit, kind="stable") if self.members[i].formula not in taken
        )
        for _, i in zip(range(T.tries), order, strict=False):
            if worth[i] <= 0:
                break
            grown = stage.with_terms([*stage.terms, self.members[i]])
            if self.cost(grown) < self.cost(stage):
                return grown
        return None

    def prune(self, stage: Stage) -> Stage:
        while stage.terms and not self.problem.control.expired:
            worth = stage.losses_without() - [self.price(term) for term in stage.terms]
            weakest = stage.terms[worth.argmin()]
            if worth.min() > 2 * self.price(weakest) + 3:
                break
            pruned = stage.without(weakest)
            if self.cost(pruned) > self.cost(stage):
                break
            stage = pruned
        return stage

    def grow(self, stage: Stage) -> Stage:
        misses = 0
        for _ in range(2 * self.options.max_formulas):
            scores = self.neediest(stage)
            rate = float((stage.gains(self.z, scores) / self.prices).max())
            price = self.node_price * max(T.search_price, T.thrift * rate / 2)
            results = self.evolve(stage, scores, price)
            self.admit([program for result in results for program, _ in result.best])
            before = stage
            for _ in range(max(1, len(scores) // 2)):
                if len(stage.terms) >= self.options.max_formulas or not (
                    grown := self.add_best(stage)
                ):
                    break
                stage = self.prune(grown)
            misses = misses + 1 if stage is before else 0
            if misses == T.misses or self.problem.control.expired:
                break
        return stage
