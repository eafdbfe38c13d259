"""What an evaluation costs under each measure, as a ratio to r²."""

import time

import numpy as np

from benchmarks.speed import problems
from benchmarks.speed.printing import print_table
from evofeat.engine import Control, Matrix, Settings, Task
from evofeat.engine import measures as kinds

SEEDS = range(7)
SCIENTIFIC = "r², with `sqrt`, `exp`, `ln`, `sin`, `cos` and `tanh` too"
OPERATORS = ("add", "sub", "mul", "div", "sqrt", "exp", "ln", "sin", "cos", "tanh")


def run(folder):
    tall = problems.noisy_law()
    tables = [problems.wdbc(folder), tall._replace(y=tall.y > 0)]
    ratios = [_ratios(problem) for problem in tables]
    print_table(
        "CPU time of a whole search per program evaluated, as a ratio to r²",
        ["measure", *[f"{len(problem.y):,} rows" for problem in tables]],
        [[name, *[f"{ratio[name]:.2f}" for ratio in ratios]] for name in ratios[0]],
    )


def _ratios(problem):
    rows = np.argsort(problem.y, kind="stable")
    matrix, y = Matrix(problem.X, rows, exact=True), problem.y[rows].astype(int)
    searches = {
        "r²": (kinds.Correlation(y), None),
        "interval entropy (method 1)": (kinds.IntervalEntropy(y, 1), None),
        "the same, mean ± 3 deviations": (kinds.IntervalEntropy(y, 1, interval="normal"), None),
        "interval count (methods 2 and 3)": (kinds.IntervalCount(y, 1), None),
        "relevance with the table of subsets (method 4)": (kinds.ClassSeparation(y), 0.3),
        "accuracy (method 6)": (kinds.SignAccuracy(y, 1), None),
        SCIENTIFIC: (kinds.Correlation(y), None),
    }
    costs = {name: [] for name in searches}
    for seed in SEEDS:
        for name, (measure, threshold) in searches.items():
            settings = Settings(functions=OPERATORS) if name == SCIENTIFIC else Settings()
            task = Task(measure, settings, seed, subset_threshold=threshold)
            started = time.process_time()
            [result] = Control().run(matrix, [task])
            costs[name].append((time.process_time() - started) / result.evaluations)
    return {name: np.median(cost) / np.median(costs["r²"]) for name, cost in costs.items()}
