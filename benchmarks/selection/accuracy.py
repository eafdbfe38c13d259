"""How well a forest does on the columns chosen, with the choice made inside each fold."""

from argparse import Namespace

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold

from benchmarks.datasets import SUITE, load_for_suite
from benchmarks.selection import tables
from benchmarks.selection.rankers import best_first, forest
from evofeat import FormulaSelector

WIDE = ("arcene", "gisette", "colon")
N_TOP = 50
FOLD_SEED = 0


def forest_accuracy(X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> float:
    if not X.shape[1]:
        return 100 * np.mean(y[test] == pd.Series(y[train]).mode()[0])
    return 100 * forest(0).fit(X[train], y[train]).score(X[test], y[test])


def top_columns(args: Namespace) -> pd.DataFrame:
    """A forest's accuracy on the 50 best columns, and CPU seconds a ranking."""
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=args.repeats, random_state=FOLD_SEED)
    rows = []
    for name in args.datasets:
        X, y = tables.numbers(args.folder, name)
        for fold, (train, test) in enumerate(folds.split(X, y)):
            for method in args.methods:
                order, seconds = best_first(method, X[train], y[train], fold)
                accuracy = forest_accuracy(X[:, order[:N_TOP]], y, train, test)
                rows.append((name, method, accuracy, accuracy if fold < 5 else np.nan, seconds))
    columns = ["dataset", "method", "accuracy", "first repeat", "seconds"]
    table = pd.DataFrame(rows, columns=columns).groupby(columns[:2], sort=False).mean()
    return pd.concat([table, pd.concat({"mean": table.groupby("method", sort=False).mean()})])


def small_sets(args: Namespace) -> pd.DataFrame:
    """Ordinary tables, three folds: the columns kept, and a forest's accuracy on them."""
    rows = []
    for name in SUITE:
        frame, y = load_for_suite(args.folder, name)
        X = frame.to_numpy(float)
        for train, test in StratifiedKFold(3, shuffle=True, random_state=FOLD_SEED).split(X, y):
            supports = {"all": np.ones(X.shape[1], bool)}
            for kind, drop_redundant in [("relevant", False), ("small set", True)]:
                selector = FormulaSelector(drop_redundant=drop_redundant, random_state=0)
                supports[kind] = selector.fit(X[train], y[train]).get_support()
            row = {"dataset": name}
            for kind, support in supports.items():
                row[f"{kind}: columns"] = support.sum()
                row[f"{kind}: accuracy"] = forest_accuracy(X[:, support], y, train, test)
            rows.append(row)
    table = pd.DataFrame(rows).groupby("dataset", sort=False).mean()
    return pd.concat([table, table.mean().to_frame("mean").T])
