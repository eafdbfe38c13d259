"""The laws recovered from noisy numbers and from classes, beside pyoperon.

python -m benchmarks.laws LAWS_CSV [numbers units classes pyoperon] [--seed N]
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from pyoperon.sklearn import SymbolicRegressor
from threadpoolctl import threadpool_limits

from benchmarks.laws.problems import LEAST_ACCURACY, Problem, problems
from benchmarks.laws.units import units_of
from evofeat import FormulaClassifier, FormulaRegressor
from evofeat.formula import weighted_sum

SECONDS = 15
# A stopped search still has to finish what it found.
SEARCH = {"functions": "scientific", "time_limit": SECONDS - 1, "n_jobs": 1, "random_state": 0}


def from_numbers(problem: Problem, with_units: bool = False) -> tuple[bool, str]:
    units = units_of(problem.X) if with_units else None
    model = FormulaRegressor(units=units, **SEARCH).fit(problem.X, problem.noisy)
    whole = weighted_sum(model.term_weights_[0], model.formulas_)
    n_nodes = whole.size + 2 * bool(model.intercept_[0]) + (model.loss_ != "squared_error")
    text = f"{whole} + {model.intercept_[0]:g}"
    return problem.is_recovered(model.predict(problem.new_X), n_nodes, text), text


def from_classes(problem: Problem) -> tuple[bool, str]:
    middle = np.median(problem.clean)
    model = FormulaClassifier(**SEARCH).fit(problem.X, problem.clean > middle)
    accuracy = model.score(problem.new_X, problem.new_clean > middle)
    is_short = len(model.formulas_) == 1 and model.formulas_[0].size <= 2 * problem.n_nodes
    text = f"{accuracy:.4f} {'; '.join(map(str, model.formulas_))}"
    return is_short and accuracy >= LEAST_ACCURACY, text


def by_pyoperon(problem: Problem) -> tuple[bool, str]:
    """Any model of its front may count, and a weighted variable is one node."""
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,square,sqrt,exp,log,sin,cos,tanh,constant,variable",
        objectives=["r2", "length"],
        optimizer_iterations=3,
        generations=10**6,
        max_evaluations=10**12,
        max_time=SECONDS,
        n_threads=1,
        random_state=0,
    ).fit(np.asfortranarray(problem.X), problem.noisy)
    for found in model.pareto_front_:
        tree = found["tree"]
        text = model.get_model_string(tree, 4, list(problem.X))
        predictions = model.evaluate_model(tree, np.asfortranarray(problem.new_X))
        # Less the four nodes of the scaling that it puts around every tree.
        if problem.is_recovered(np.ravel(predictions), tree.Length - 4, text):
            return True, text
    return False, ""


METHODS = {
    "numbers": from_numbers,
    "units": partial(from_numbers, with_units=True),
    "classes": from_classes,
    "pyoperon": by_pyoperon,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("laws", type=Path)
    parser.add_argument("methods", nargs="*", default=list(METHODS), help=", ".join(METHODS))
    parser.add_argument("--seed", type=int, default=0, help="0 is reported; develop on another")
    args = parser.parse_args()
    every = problems(args.laws, args.seed)
    for name in args.methods:
        successes, seconds = [], []
        for problem in every:
            start = time.process_time()
            is_recovered, text = METHODS[name](problem)
            successes.append(is_recovered)
            seconds.append(time.process_time() - start)
            mark = "found " if is_recovered else "missed"
            print(f"{problem.name:10} {mark} {seconds[-1]:4.1f} s  {text[:150]}", flush=True)
        print(
            f"{name}: {sum(successes)} of {len(every)}; CPU seconds: median "
            f"{np.median(seconds):.1f}, most {max(seconds):.1f}\n"
        )


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
