"""Runs the engine on a model's residuals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from evofeat.engine import Program, Settings, Task
from evofeat.engine.measures import Gain
from evofeat.methods.base import Problem
from evofeat.methods.stagewise.candidates import REACH, Candidate
from evofeat.methods.stagewise.options import Options
from evofeat.methods.stagewise.stage import Residuals
from evofeat.methods.stagewise.vocabulary import Vocabulary

_KEPT_PER_RUN = 6


@dataclass(frozen=True)
class Evolution:
    problem: Problem
    vocabulary: Vocabulary
    options: Options

    def best(
        self,
        targets: Sequence[Residuals],
        *,
        price: float,
        ridge: float,
        reach: float = REACH,
        seeds: Sequence[Program] = (),
        leaves: Sequence[int] | None = None,
    ) -> list[Program]:
        """The best few programs of each run. Each target gets a run, and more up to ``n_runs``."""
        options, vocabulary = self.options, self.vocabulary
        settings = Settings(
            population_size=options.population_size,
            generations=options.generations,
            initial_depth=3,
            max_size=options.max_size,
            functions=options.functions,
            depth_rule="fixed",
            # Other constants mean nothing without a unit; those come with the thresholds.
            constants=(1.0,),
            constant_share=0.03 if leaves is None else 0.2,
            size_price=price,
        )
        gains = [Gain(*residuals, ridge=ridge, reach=reach) for residuals in targets]
        tasks = [
            Task(
                gain,
                settings,
                seed,
                leaves=leaves,
                leaf_weights=vocabulary.odds if leaves is None else None,
                leaf_sizes=vocabulary.sizes,
                first_programs=seeds,
                n_best=_KEPT_PER_RUN,
            )
            for gain in gains
            for seed in self.problem.seeds(math.ceil(options.n_runs / len(gains)))
        ]
        results = self.problem.control.run(vocabulary.matrix, tasks, skip_late=True)
        return [program for result in results for program, _ in result.best]

    def merged(self, terms: Sequence[Candidate]) -> list[Program]:
        """Seeds for a search for one formula to replace the terms: each alone, and in pairs."""
        operators = [
            name for name in ("sub", "add", "div", "mul") if name in self.options.functions
        ]
        pairs = [
            (name, *a.program, *b.program)
            for a, b in permutations(terms, 2)
            if a.formula.size + b.formula.size < self.options.max_size
            for name in operators
        ]
        return [*(term.program for term in terms), *pairs]

    def leaves_of(self, terms: Sequence[Candidate]) -> list[int]:
        """The table's leaves behind the terms."""
        steps = [step for term in terms for step in term.program if isinstance(step, int)]
        return np.unique(self.vocabulary.origins[steps]).tolist()
