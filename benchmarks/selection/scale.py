"""Time and memory, on one thread."""

import multiprocessing
import resource
import tracemalloc
from argparse import Namespace
from collections.abc import Callable
from functools import partial

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.selection import tables
from benchmarks.selection.rankers import forest, timed, warm_up
from evofeat import FormulaSelector

MEGABYTE = 1e6


def times(args: Namespace) -> pd.DataFrame:
    """CPU seconds of a fit, beside a forest's or, for the tall table, boosting's."""
    cases = {
        "wdbc": (lambda: tables.numbers(args.folder, "wdbc"), forest(0)),
        "madelon": (partial(tables.madelon, args.folder), forest(0)),
        "gametes, 1,020 columns": (partial(tables.gametes, args.folder), forest(0)),
        "1,000,000 × 50": (tables.tall, HistGradientBoostingClassifier(random_state=0)),
        "500 × 50,000": (tables.wide, forest(0)),
    }
    rows = {}
    for name, (make, reference) in cases.items():
        X, y, *_ = make()
        _, ours = timed(FormulaSelector(random_state=0).fit, X, y)
        _, theirs = timed(reference.fit, X, y)
        rows[name] = {"formulas": ours, "reference": theirs, "ratio": ours / theirs}
    return pd.DataFrame(rows).T


def large_tables(args: Namespace) -> pd.DataFrame:
    """Large tables: the columns kept, the most a fit allocates, and its process's peak."""
    cases = {
        "20,000 × 50": partial(tables.tall, 20_000),
        "1,000,000 × 50": tables.tall,
        "1,000,000 × 50, class of 0.1%": partial(tables.tall, rare=True),
        "500 × 50,000": tables.wide,
        "sparse 20,000 × 100,000": tables.words,
    }
    # A process for each, since a peak cannot be reset; a spawned one would inherit ours.
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        return pd.DataFrame(pool.map(_measure, cases.values(), chunksize=1), index=list(cases))


def _measure(make: Callable[[], tables.Known]) -> dict[str, float]:
    warm_up()
    known = make()
    tracemalloc.start()
    selector = FormulaSelector(random_state=0).fit(known.X, known.y)
    _, added = tracemalloc.get_traced_memory()
    n_relevant, n_noise = known.count(selector.get_support(indices=True))
    return {
        "planted": len(known.relevant),
        "found": n_relevant,
        "noise": n_noise,
        "dense table MB": 8 * known.X.shape[0] * known.X.shape[1] / MEGABYTE,
        "added MB": added / MEGABYTE,
        "process MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / MEGABYTE,
    }
