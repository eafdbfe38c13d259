"""What a forest loses when the columns of a small table are selected first."""

from argparse import Namespace

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from benchmarks.datasets import SUITE, load_for_suite
from benchmarks.selection.accuracy import forest_accuracy
from evofeat import FormulaSelector

N_ROWS, N_NOISE = 400, 100
GOALS = ("relevant", "predict")


def small_tables(args: Namespace) -> pd.DataFrame:
    """400 rows, five folds: the points that a forest loses, without and with 100 noise columns."""
    rows = []
    for name in SUITE:
        rng = np.random.default_rng(args.seed)
        frame, y = load_for_suite(args.folder, name)
        sample = rng.permutation(len(y))[:N_ROWS]
        X, y = frame.to_numpy(float)[sample], y[sample]
        # Shuffled copies of the real columns, which no test can tell by their values alone.
        noise = rng.permuted(X[:, np.arange(N_NOISE) % X.shape[1]], axis=0)
        for fold in StratifiedKFold(5, shuffle=True, random_state=args.seed).split(X, y):
            rows.append({"dataset": name, **_fold(np.hstack([X, noise]), y, *fold)})
    table = pd.DataFrame(rows).groupby("dataset", sort=False).mean()
    return pd.concat([table, table.agg(["mean", "max"])])


def _fold(X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> dict[str, float]:
    n_real, accuracies = X.shape[1] - N_NOISE, {}

    def loss(columns: np.ndarray) -> float:
        for key in {tuple(range(n_real)), tuple(columns)} - accuracies.keys():
            accuracies[key] = forest_accuracy(X[:, list(key)], y, train, test)
        return accuracies[tuple(range(n_real))] - accuracies[tuple(columns)]

    row = {"noisy, all": loss(np.arange(X.shape[1]))}
    for goal in GOALS:
        selector = FormulaSelector(goal=goal, random_state=0)
        row[goal] = loss(selector.fit(X[train, :n_real], y[train]).get_support(indices=True))
        kept = selector.fit(X[train], y[train]).get_support(indices=True)
        row[f"noisy, {goal}"], row[f"noise kept, {goal}"] = loss(kept), np.sum(kept >= n_real)
    return row
