"""Runs the engine on a model's residuals."""

import math
from collections.abc import Sequence

from evofeat.engine import Program, Settings, Task
from evofeat.engine.measures import Gain
from evofeat.methods.base import Problem
from evofeat.methods.stagewise.options import Options
from evofeat.methods.stagewise.stage import Residuals
from evofeat.methods.stagewise.tuning import T
from evofeat.methods.stagewise.vocabulary import Vocabulary


def evolve(
    problem: Problem,
    vocabulary: Vocabulary,
    options: Options,
    targets: Sequence[Residuals],
    *,
    price: float,
    ridge: float,
    seeds: Sequence[Program] = (),
    leaves: Sequence[int] | None = None,
) -> list[Program]:
    """The best few programs of each run. Each target gets a run, and more up to ``n_runs``."""
    settings = Settings(
        population_size=options.population_size,
        generations=options.generations,
        initial_depth=3,
        max_size=options.max_size,
        functions=options.functions,
        depth_rule="fixed",
        constants=T.constants,
        constant_share=0.03,
        size_price=price,
    )
    gains = [Gain(*residuals, ridge=ridge, reach=T.reach) for residuals in targets]
    tasks = [
        Task(
            gain,
            settings,
            seed,
            leaves=leaves,
            leaf_weights=vocabulary.odds if leaves is None else None,
            leaf_sizes=vocabulary.sizes,
            first_programs=seeds,
            n_best=T.n_best,
        )
        for gain in gains
        for seed in problem.seeds(math.ceil(options.n_runs / len(gains)))
    ]
    results = problem.control.run(vocabulary.matrix, tasks, skip_late=True)
    return [program for result in results for program, _ in result.best]
