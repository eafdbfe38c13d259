"""How well each column follows from the others, on rows that the search did not see."""

import contextvars
import time
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from sklearn.model_selection import GroupShuffleSplit

from evofeat.engine import Control, supervised
from evofeat.evaluation.comparison import on_threads
from evofeat.evaluation.splits import group_codes
from evofeat.formula import Formula
from evofeat.formula import column as column_formula
from evofeat.methods.redundancy import redundancy
from evofeat.table import Table

HELD_OUT_SHARE = 0.25
MIN_ROWS = 12
# Enough to find any formula that the search can reach; there is one search for every column.
MAX_SEARCHED_ROWS = 20_000


class Explained(NamedTuple):
    """A formula that predicts a column from the others."""

    column: str
    formula: Formula
    score: float
    """The share of the column's variance that the formula explains on held-out rows; it is
    negative if the column's mean does better, and NaN if the column is constant there."""
    training_score: float


class HoldOut(NamedTuple):
    train: pd.DataFrame
    test: pd.DataFrame


def hold_out(X: pd.DataFrame, groups: Any, seed: int) -> HoldOut:
    """Rows to search, and a quarter of the rows (or of the groups) to test on."""
    codes = np.arange(len(X)) if groups is None else group_codes(groups, len(X))
    if len(X) < MIN_ROWS or codes.max() == 0:
        needed = f"{MIN_ROWS} rows" if len(X) < MIN_ROWS else "two groups"
        raise ValueError(f"It takes at least {needed} to hold some out for testing. Add more.")
    splitter = GroupShuffleSplit(1, test_size=HELD_OUT_SHARE, random_state=seed)
    train, test = next(splitter.split(codes, groups=codes))
    if len(train) > MAX_SEARCHED_ROWS:
        train = np.sort(np.random.default_rng(seed).choice(train, MAX_SEARCHED_ROWS, replace=False))
    return HoldOut(X.iloc[train], X.iloc[test])


class Survey:
    """Explains some columns. Another thread may read what is `found` so far at any time."""

    def __init__(self, rows: HoldOut, columns: Sequence[str], options: dict[str, Any]) -> None:
        self._rows, self._options = rows, options
        self.columns = columns
        self.found: list[Explained] = []
        self.was_hurried = False

    def run(self, n_jobs: int, seconds: float) -> None:
        """Share the columns among threads or a cluster, and the `seconds` among the columns."""
        n_rounds = -(-len(self.columns) // effective_n_jobs(n_jobs))
        task = partial(_explain_within, seconds / n_rounds, self._options)
        # A thread must inherit the supervision, which cannot be sent to a cluster.
        inherit = (lambda: partial(contextvars.copy_context().run, task)) if on_threads() else None
        calls = [
            delayed(inherit() if inherit else task)(*self._rows, name) for name in self.columns
        ]
        parallel = Parallel(n_jobs, prefer="threads", return_as="generator_unordered")
        for explained, was_hurried in parallel(calls):
            self.found += [] if explained is None else [explained]
            self.was_hurried |= was_hurried


def _explain_within(
    seconds: float, options: dict[str, Any], train: pd.DataFrame, test: pd.DataFrame, column: str
) -> tuple[Explained | None, bool]:
    """The result, unless the survey has been stopped, and whether the search was cut short."""
    if Control().expired:
        return None, True
    with supervised(deadline=time.monotonic() + seconds), parallel_config("sequential"):
        return explain(train, test, column, **options), Control().expired


def explain(train: pd.DataFrame, test: pd.DataFrame, column: str, **options: Any) -> Explained:
    """Search the training rows for a formula, then score that very formula on the test rows.

    A row in which `column` itself is missing has nothing to predict, and is left out of both.
    """
    train, test = (
        rows[rows[column].notna()] if rows[column].hasnans else rows for rows in (train, test)
    )
    kept = [name for name in options.pop("never_set_aside", None) or () if name != column]
    found = redundancy(
        train[column], train.drop(columns=column), never_set_aside=kept or None, **options
    )
    used = [column, *found.formula.columns]
    categorical = [name for name in options.get("categorical_features") or () if name in used]
    schema = Table.learn(train[used], categorical, never_set_aside=True).schema
    score = float("nan")
    if len(test):
        rows = Table(test[used], schema)
        score = _r_squared(rows.values(column_formula(column)), rows.values(found.formula))
    return Explained(column, found.formula, score, found.score)


def _r_squared(actual: np.ndarray, predicted: np.ndarray) -> float:
    if actual.min() == actual.max():
        return float("nan")
    # In units of the largest value, so that squares of huge or tiny columns stay in range.
    scale = np.abs(actual).max()
    with np.errstate(over="ignore"):
        errors = np.square(actual / scale - predicted / scale)
    return float(1 - errors.mean() / (actual / scale).var())
