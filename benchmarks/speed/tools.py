"""One search for the highest r², by each tool, with the same operators and budget."""

import time
from typing import NamedTuple

import numpy as np
from gplearn.genetic import SymbolicRegressor as Gplearn
from pyoperon.sklearn import SymbolicRegressor as Operon

from evofeat import engine
from evofeat.engine.measures import Correlation

POPULATION, GENERATIONS, MAX_DEPTH, TOURNAMENT = 1024, 50, 8, 5
FUNCTIONS = ("add", "sub", "mul", "div")


class Outcome(NamedTuple):
    seconds: float
    training_r2: float
    new_r2: float
    mean_size: float
    details: object


def _r2(output, y):
    return float(np.corrcoef(output, y)[0, 1] ** 2) if np.ptp(output) > 0 else 0.0


def _outcome(seconds, predict, problem, mean_size, details=None):
    training, new = _r2(predict(problem.X), problem.y), _r2(predict(problem.X_new), problem.y_new)
    return Outcome(seconds, training, new, float(mean_size), details)


def evofeat(problem, seed, racing=True, generations=GENERATIONS, good_enough=None):
    settings = engine.Settings(
        population_size=POPULATION,
        generations=generations,
        max_depth=MAX_DEPTH,
        depth_rule="fixed",
        functions=FUNCTIONS,
        tournament_size=TOURNAMENT,
        good_enough=good_enough,
    )
    started = time.process_time()
    # The problems' rows are already in random order, as racing needs.
    measure = Correlation(problem.y)
    task = engine.Task(measure, settings, seed, previews=measure.previews() if racing else ())
    [result] = engine.Control().run(engine.Matrix(problem.X), [task])
    seconds = time.process_time() - started

    def predict(X):
        return engine.outputs(engine.Matrix(X, exact=True), [result.program])[0]

    return _outcome(seconds, predict, problem, result.mean_size, result)


def pyoperon(problem, seed, generations=GENERATIONS):
    model = Operon(
        allowed_symbols=",".join([*FUNCTIONS, "constant", "variable"]),
        population_size=POPULATION,
        pool_size=POPULATION,
        generations=generations,
        max_evaluations=10**9,
        max_depth=MAX_DEPTH,
        max_length=63,
        tournament_size=TOURNAMENT,
        optimizer_iterations=0,
        objectives=["r2"],
        n_threads=1,
        random_state=seed,
    )
    started = time.process_time()
    model.fit(problem.X, problem.y)
    seconds = time.process_time() - started
    sizes = [individual.Genotype.Length for individual in model.individuals_[:POPULATION]]
    return _outcome(seconds, model.predict, problem, np.mean(sizes))


def gplearn(problem, seed):
    model = Gplearn(
        population_size=POPULATION,
        generations=GENERATIONS,
        function_set=FUNCTIONS,
        tournament_size=TOURNAMENT,
        metric="pearson",
        stopping_criteria=2.0,  # Out of a correlation's reach, so that every generation runs.
        random_state=seed,
    )
    started = time.process_time()
    model.fit(problem.X, problem.y)
    seconds = time.process_time() - started
    history = model.run_details_
    return _outcome(seconds, model.predict, problem, history["average_length"][-1], history)
