"""How long after its time limit a fit returns, on tables where stopping is hardest."""

import time
import warnings

import evofeat
from benchmarks.speed.printing import print_table
from benchmarks.speed.problems import sliced_law

ESTIMATORS = [
    evofeat.IntervalConstructor,
    evofeat.IntervalReducer,
    evofeat.IntervalRanker,
    evofeat.SubsetRanker,
    evofeat.RedundancyFilter,
    evofeat.EmbeddedSelector,
    evofeat.FormulaFeatures,
    evofeat.FormulaClassifier,
    evofeat.FormulaSelector,
]
SHAPES = {
    "569 × 30": (569, 30, 2),
    "300 × 10,000": (300, 10_000, 2),
    "500,000 × 30": (500_000, 30, 2),
    "30,000 × 30, 100 classes": (30_000, 30, 100),
}
LIMITS = [1, 4, 14]


def _overrun(estimator, X, y, limit):
    started = time.perf_counter()
    with warnings.catch_warnings(action="ignore", category=evofeat.EvofeatWarning):
        estimator(time_limit=limit, random_state=0).fit(X, y)
    return max(0.0, time.perf_counter() - started - limit)


def run(folder):
    tables, rows = [sliced_law(*shape) for shape in SHAPES.values()], []
    for estimator in ESTIMATORS:
        # Compiling does not count towards a limit.
        _overrun(estimator, *sliced_law(300, 6, 3), limit=1)
        worst = [max(_overrun(estimator, *table, limit) for limit in LIMITS) for table in tables]
        rows.append([f"`{estimator.__name__}`", *(f"{seconds:.1f}" for seconds in worst)])
    print_table(f"Most seconds past a time limit of {LIMITS} s", ["estimator", *SHAPES], rows)
