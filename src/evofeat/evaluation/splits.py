"""Which rows train and which rows test."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv

from evofeat.methods.labels import encode_labels
from evofeat.table import open_source

Rows = np.ndarray


@dataclass(frozen=True)
class Labelled:
    """A table of any supported type, with one label for each row."""

    X: Any
    y: np.ndarray

    def take(self, rows: Rows | None) -> "Labelled":
        return self if rows is None else Labelled(take_rows(self.X, rows), self.y[rows])


@dataclass(frozen=True)
class Split:
    """One fold. Its rows are copied only when asked for, so that folds cost no memory."""

    train_source: Labelled
    test_source: Labelled
    train_rows: Rows | None = None
    test_rows: Rows | None = None

    def train(self) -> Labelled:
        return self.train_source.take(self.train_rows)

    def test(self) -> Labelled:
        return self.test_source.take(self.test_rows)


@dataclass(frozen=True)
class Plan:
    """The folds of an evaluation, and how to describe them."""

    splits: tuple[Split, ...]
    protocol: str
    notes: tuple[str, ...] = ()

    @property
    def data(self) -> Labelled:
        return self.splits[0].train_source


def take_rows(X: Any, rows: Rows) -> Any:
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def pickable(X: Any) -> Any:
    """`X` in a form from which `take_rows` can pick."""
    if sparse.issparse(X):
        return X.tocsr()
    return open_source(X).data


def labelled(X: Any, y: Any) -> Labelled:
    """The table and its labels, which are checked as an estimator would check them."""
    classes, codes = encode_labels(y, open_source(X).n_rows)
    return Labelled(pickable(X), classes[codes])


def plan_holdout(train: Labelled, test: Labelled) -> Plan:
    """Train on one table and test on another."""
    known = set(train.y.tolist())
    n_unknown = sum(label not in known for label in test.y.tolist())
    if n_unknown == len(test.y):
        raise ValueError(
            f"No test row has one of the training classes ({_listed(sorted(known))}). "
            "Spell the labels the same way in both tables."
        )
    note = f"{n_unknown:,} test rows have a class that no training row has; they count as errors."
    protocol = f"a separate test set of {len(test.y):,} rows"
    return Plan((Split(train, test),), protocol, (note,) if n_unknown else ())


def plan_folds(data: Labelled, cv: Any, groups: Any, seed: int | None) -> Plan:
    """Shuffled, stratified folds if `cv` is a number; otherwise the folds that `cv` gives."""
    groups = None if groups is None else group_codes(groups, len(data.y))
    if isinstance(cv, Integral):
        pairs, protocol, notes = _stratified(data.y, int(cv), groups, seed)
    else:
        pairs = list(check_cv(cv, data.y, classifier=True).split(data.X, data.y, groups))
        protocol = f"{len(pairs)}-fold cross-validation" if len(pairs) > 1 else "one held-out set"
        notes = []
    splits = tuple(Split(data, data, np.asarray(fit), np.asarray(held)) for fit, held in pairs)
    _check_splits(splits, groups)
    return Plan(splits, protocol, tuple(notes))


def group_codes(groups: Any, n_rows: int) -> np.ndarray:
    values = np.asarray(groups)
    if values.shape != (n_rows,):
        raise ValueError(
            f"There are {n_rows} rows, but groups has shape {values.shape}. "
            "Give one group for each row."
        )
    codes = pd.factorize(values)[0]
    if (codes < 0).any():
        raise ValueError(
            f"{(codes < 0).sum()} rows have no group (the first is row {codes.argmin() + 1}, "
            "counting from 1). Give each a group of its own, or drop them."
        )
    return codes


def _stratified(
    y: np.ndarray, n_folds: int, groups: np.ndarray | None, seed: int | None
) -> tuple[list[tuple[Rows, Rows]], str, list[str]]:
    if n_folds < 2:
        raise ValueError(f"Cross-validation needs at least 2 folds, not {n_folds}.")
    classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    n_groups = len(y) if groups is None else int(groups.max()) + 1
    if n_groups < 2 or counts.max() < 2:
        lacking = "two groups" if n_groups < 2 else "a class with two rows"
        raise ValueError(f"Cross-validation needs at least {lacking}. Add rows, or skip it.")

    notes = []
    most = min(n_groups, int(counts.max()))
    if most < n_folds:
        reason = f"there are only {most} groups" if most == n_groups else "the classes are so small"
        notes.append(f"{most} folds were used instead of {n_folds}, because {reason}.")
        n_folds = most
    if len(rare := classes[counts < n_folds]):
        notes.append(
            f"Some classes have fewer rows than there are folds ({_listed(rare.tolist())}), "
            "so they are missing from some folds and the scores say little about them."
        )

    maker = StratifiedKFold if groups is None else StratifiedGroupKFold
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Said in the note above.
        pairs = list(maker(n_folds, shuffle=True, random_state=seed).split(codes, codes, groups))
    # With few, uneven groups, stratifying can leave a fold without any.
    pairs = [(train, test) for train, test in pairs if len(test)]
    manner = "stratified" if groups is None else "grouped"
    return pairs, f"{len(pairs)}-fold {manner} cross-validation", notes


def _check_splits(splits: tuple[Split, ...], groups: np.ndarray | None) -> None:
    if not splits:
        raise ValueError("cv gave no folds. Give a number of folds, or a splitter that has some.")
    for number, split in enumerate(splits, start=1):
        y = split.train_source.y
        if split.test_rows is None or not split.test_rows.size:
            raise ValueError(f"Fold {number} has no test rows. Use other folds.")
        try:
            train, test = (np.arange(len(y))[rows] for rows in (split.train_rows, split.test_rows))
        except IndexError:
            raise ValueError(
                f"Fold {number} must list its rows by position, from 0 to {len(y) - 1}."
            ) from None
        if np.isin(test, train).any():
            raise ValueError(f"Fold {number} tests on rows that it trains on. Keep them apart.")
        if groups is not None and np.isin(groups[test], groups[train]).any():
            raise ValueError(
                f"Fold {number} has a group among both its training and its test rows. Give cv a "
                "number of folds, or a splitter that heeds groups, such as GroupKFold."
            )
        if len(np.unique(y[split.train_rows])) < 2:
            raise ValueError(
                f"The training rows of fold {number} hold only one class, so nothing can be "
                "learnt from them. Add rows (or groups) of the other classes, or skip "
                "cross-validation."
            )


def _listed(labels: Iterable[Any], at_most: int = 5) -> str:
    shown = [str(label) for label in labels]
    return ", ".join(shown[:at_most]) + (", ..." if len(shown) > at_most else "")
