"""Time and memory of the recommended estimators against rows, columns and classes."""

import time
import tracemalloc
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import NullFormatter

from benchmarks.speed.printing import print_table
from benchmarks.speed.problems import sliced_law
from evofeat import FormulaClassifier, FormulaSelector

BASE = {"rows": 5000, "columns": 20, "classes": 2}
SIZES = {"rows": [500, 5000, 50_000, 500_000], "columns": [20, 200, 2000], "classes": [2, 20]}
PICTURE = Path(__file__).parent.parent / "output" / "growth.png"


def _cost(kind, X, y):
    """CPU seconds and peak megabytes, from two fits because tracing memory slows one down."""
    started = time.process_time()
    kind(random_state=0).fit(X, y)
    seconds = time.process_time() - started
    tracemalloc.start()
    kind(random_state=0).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def run(folder):
    warnings.simplefilter("ignore")
    figure, axes = plt.subplots(2, 3, figsize=(9, 5), sharex="col", sharey="row", layout="tight")
    rows = []
    for kind in [FormulaClassifier, FormulaSelector]:
        kind(random_state=0).fit(*sliced_law(500, 20, 3))
        for column, (axis, sizes) in enumerate(SIZES.items()):
            costs = np.array([_cost(kind, *sliced_law(**BASE | {axis: size})) for size in sizes])
            for plot, values in zip(axes[:, column], costs.T, strict=True):
                plot.loglog(sizes, values, "o-", label=kind.__name__)
                plot.set_xticks(sizes, [f"{size:,}" for size in sizes])
                plot.xaxis.set_minor_formatter(NullFormatter())
                plot.yaxis.set_major_formatter("{x:g}")
                plot.grid(alpha=0.3)
            axes[1, column].set_xlabel(axis)
            steepest = (costs[1:] / costs[:-1]).max(axis=0)
            rows.append([f"`{kind.__name__}`", axis, *[f"{step:.1f}" for step in steepest]])
    axes[0, 0].set_ylabel("CPU seconds")
    axes[1, 0].set_ylabel("peak memory added, MB")
    axes[1, 1].legend(loc="lower right")
    PICTURE.parent.mkdir(exist_ok=True)
    figure.savefig(PICTURE, dpi=100)
    header = ["estimator", "ten times the", "time", "memory"]
    print_table(f"The steepest tenfold step, as a ratio. The plot is {PICTURE.name}", header, rows)
