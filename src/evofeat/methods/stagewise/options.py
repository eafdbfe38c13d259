"""The parameters that both estimators hand to the search."""

from typing import Any, NamedTuple

FUNCTIONS = ("add", "sub", "mul", "div", "min", "max", "abs", "square")


class Options(NamedTuple):
    max_formulas: int
    max_size: int
    functions: tuple[str, ...]
    population_size: int
    generations: int
    n_runs: int

    @classmethod
    def of(cls, estimator: Any, n_classes: int) -> "Options":
        return cls(
            max_formulas=estimator.max_formulas or max(30, min(2 * n_classes, 100)),
            max_size=estimator.max_size,
            functions=tuple(dict.fromkeys(map(str, estimator.functions))),
            population_size=estimator.population_size,
            generations=estimator.generations,
            n_runs=estimator.n_runs,
        )
