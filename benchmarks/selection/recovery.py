"""Whether the relevant columns are found, and only those."""

from argparse import Namespace

import numpy as np
import pandas as pd

from benchmarks.selection import tables
from benchmarks.selection.rankers import best_first, forest, timed
from evofeat import FormulaSelector

N_SHUFFLES = 100
N_SEEDS = 5


def shuffled_labels(args: Namespace) -> pd.DataFrame:
    """Shuffles of the labels, out of 100, in which any column is selected."""
    counts = {}
    for name in ("wdbc", "sonar", "vehicle"):
        X, y = tables.numbers(args.folder, name)
        rng = np.random.default_rng(1)
        fits = (
            FormulaSelector(random_state=i).fit(X, rng.permutation(y)) for i in range(N_SHUFFLES)
        )
        counts[name] = sum(fit.get_support().any() for fit in fits)
    return pd.DataFrame({"false alarms": counts})


def known_columns(args: Namespace) -> pd.DataFrame:
    """Relevant columns among as many of the best-ranked, and CPU seconds."""
    cases = {
        "madelon (20)": tables.madelon(args.folder),
        "gametes (2)": tables.gametes(args.folder),
        "three-way (3)": tables.parity(3, 1000, 200),
    }
    rows: dict = {method: {} for method in args.methods}
    for name, known in cases.items():
        for method in args.methods:
            order, seconds = best_first(method, known.X.astype(float), known.y, 0)
            rows[method][name, "found"] = known.count(order[: len(known.relevant)])[0]
            rows[method][name, "s"] = seconds
    return pd.DataFrame(rows).T


def madelon(args: Namespace) -> pd.DataFrame:
    """Madelon by seed: the columns kept, and a forest's accuracy on the other 600 rows."""
    known, (X, y) = tables.madelon(args.folder), tables.numbers(args.folder, "madelon")
    new = slice(tables.MADELON_TRAINING_ROWS, None)
    rows = {}
    for drop_redundant in (False, True):
        for seed in range(N_SEEDS):
            selector = FormulaSelector(drop_redundant=drop_redundant, random_state=seed)
            kept = selector.fit(known.X, known.y).get_support(indices=True)
            accuracy = forest(seed).fit(known.X[:, kept], known.y).score(X[new, kept], y[new])
            rows[f"drop_redundant={drop_redundant}, seed {seed}"] = *known.count(kept), accuracy
    return pd.DataFrame.from_dict(rows, "index", columns=["relevant", "probes", "accuracy"])


def width(args: Namespace) -> pd.DataFrame:
    """Pure interactions: the seeds, of three, in which the best columns are reported as one."""
    cases = {
        "gametes, 1,600 × 1,020": lambda seed: tables.gametes(args.folder, 1000, seed),
        "gametes, 1,600 × 35,000": lambda seed: tables.gametes(args.folder, 34_980, seed),
        "pair, 500 × 50,000": lambda seed: tables.parity(2, 500, 50_000, seed),
        "triple, 1,000 × 500": lambda seed: tables.parity(3, 1000, 500, seed),
        "triple, 1,000 × 1,000": lambda seed: tables.parity(3, 1000, 1000, seed),
        "four, 1,000 × 20": lambda seed: tables.parity(4, 1000, 20, seed),
    }
    rows = []
    for name, make in cases.items():
        for seed in range(3):
            X, y, relevant = make(seed)
            selector, seconds = timed(FormulaSelector(random_state=seed).fit, X, y)
            names = tuple(f"x{column}" for column in np.sort(relevant))
            is_best = selector.ranking_[relevant].max() == len(relevant)
            is_reported = any(found.columns == names for found in selector.interactions_)
            rows.append({"table": name, "found": is_best and is_reported, "seconds": seconds})
    return pd.DataFrame(rows).groupby("table", sort=False).agg({"found": "sum", "seconds": "mean"})
