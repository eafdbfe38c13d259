"""The two suites of real tables, and how a model is scored on them.

A data folder has them in ``mixed`` and ``regression``, with the outcome in the last column.
"""

import time
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, r2_score

from evofeat import FormulaClassifier, FormulaRegressor

CLASSES = (
    *("credit", "churn", "attrition", "hpc", "health-insurance"),
    *("email", "crashes", "flights", "bird-strikes"),
)
NUMBERS = (
    *("concrete", "diamonds", "ames", "computers", "hotel-rates"),
    *("doctor-visits", "airfoil", "yacht", "auto-mpg", "grid-stability"),
)
TRAINING_SHARE = 0.7


class Split(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    new_X: pd.DataFrame
    new_y: pd.Series
    is_numeric: bool


def read(folder: Path, name: str) -> tuple[pd.DataFrame, pd.Series]:
    paths = sorted(Path(folder).glob(f"**/{name}.csv*"))
    if not paths:
        raise SystemExit(f"There is no {name}.csv or {name}.csv.gz under {folder}.")
    frame = pd.read_csv(paths[0], low_memory=False)
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def split(folder: Path, name: str, seed: int = 0) -> Split:
    """Seed 0 keeps the file's order, and is the split reported. The others are for tuning."""
    X, y = read(folder, name)
    order = np.random.default_rng(seed).permutation(len(y)) if seed else np.arange(len(y))
    train, test = np.split(order, [int(TRAINING_SHARE * len(y))])
    return Split(X.iloc[train], y.iloc[train], X.iloc[test], y.iloc[test], name in NUMBERS)


def estimator_for(is_numeric: bool, **parameters):
    kind = FormulaRegressor if is_numeric else FormulaClassifier
    return kind(**{"random_state": 0, "n_jobs": 1, **parameters})


def timed_fit(model, X, y) -> float:
    with warnings.catch_warnings(action="ignore"):
        start = time.process_time()
        model.fit(X, y)
        return time.process_time() - start


def score(model, rows: Split) -> float:
    """r², or for classes the share of log loss explained."""
    with warnings.catch_warnings(action="ignore"):
        if rows.is_numeric:
            return r2_score(rows.new_y, model.predict(rows.new_X))
        probabilities = model.predict_proba(rows.new_X)
    shares = rows.y.value_counts(normalize=True).sort_index()
    blind = np.tile(shares, (len(rows.new_y), 1))
    return 1 - log_loss(rows.new_y, probabilities) / log_loss(rows.new_y, blind)
