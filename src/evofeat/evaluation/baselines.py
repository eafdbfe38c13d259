"""The ordinary models that an estimator is compared with, at scikit-learn's defaults."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from evofeat.evaluation.results import ModelName

N_TREES = 100

# Past these sizes the baselines would take far longer than the search that they judge.
MAX_TRAINING_ROWS = 50_000
MAX_ROWS_PER_TREE = 20_000

# Trees work in float32, and take values less than 1e-7 apart for equal.
_LARGEST = 2.0**100
_SMALLEST_EXPONENT = -10


@dataclass(frozen=True)
class Inputs:
    """The training and the test rows of one fold as numbers, dense or sparse."""

    train: Any
    test: Any

    def columns(self, wanted: np.ndarray) -> "Inputs":
        return Inputs(self.train[:, wanted], self.test[:, wanted])


def prepared(train: Any, test: Any) -> Inputs:
    """Bring huge and tiny columns within reach of the baselines; others are left as they are."""
    train, test = _as_matrix(train), _as_matrix(test)
    if train.shape[1] == 0:
        return Inputs(train, test)
    largest = abs(train).max(axis=0)
    largest = largest.toarray().ravel() if sparse.issparse(largest) else largest
    exponents = np.frexp(largest)[1]
    extreme = (largest > _LARGEST) | (exponents < _SMALLEST_EXPONENT)
    shifts = np.where(extreme, -exponents, 0)
    return Inputs(_shifted(train, shifts), _shifted(test, shifts))


def _as_matrix(values: Any) -> Any:
    if sparse.issparse(values):
        return sparse.csr_matrix(values, dtype=float)
    return np.asarray(values, dtype=float)


def _shifted(matrix: Any, shifts: np.ndarray) -> Any:
    """Each column times a power of two, which loses no digits."""
    if sparse.issparse(matrix):
        values = _shifted(matrix.data, shifts[matrix.indices])
        return sparse.csr_matrix((values, matrix.indices, matrix.indptr), matrix.shape)
    with np.errstate(over="ignore"):
        return np.clip(np.ldexp(matrix, shifts), -_LARGEST, _LARGEST)


def training_sample(y: np.ndarray, seed: int | None) -> np.ndarray | None:
    """The rows that the baselines learn from, every class keeping its share; None for all."""
    if len(y) <= MAX_TRAINING_ROWS:
        return None
    rng = np.random.default_rng(seed)
    codes = np.unique(y, return_inverse=True)[1]
    by_class = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    share = MAX_TRAINING_ROWS / len(y)
    picked = [rng.permutation(rows)[: int(np.ceil(share * len(rows)))] for rows in by_class]
    return np.sort(np.concatenate(picked))


def size_note(n_training_rows: int) -> str | None:
    """What was done to keep the baselines quick, if anything."""
    savings = []
    if n_training_rows > MAX_TRAINING_ROWS:
        savings.append(f"the baselines learnt from {MAX_TRAINING_ROWS:,} of the training rows")
    if n_training_rows > MAX_ROWS_PER_TREE:
        savings.append(f"each tree of the forest drew {MAX_ROWS_PER_TREE:,} rows")
    if not savings:
        return None
    return f"To save time, {' and '.join(savings)}; with more rows they might score higher."


def fit_baseline(name: ModelName, X: Any, y: np.ndarray, seed: int | None, n_jobs: int) -> Any:
    """With no columns at all, every baseline predicts the class shares."""
    if name == "majority" or X.shape[1] == 0:
        return DummyClassifier().fit(X, y)
    if name == "tree":
        return DecisionTreeClassifier(random_state=seed).fit(X, y)
    if name == "logistic":
        scaler = StandardScaler(with_mean=not sparse.issparse(X))
        return make_pipeline(scaler, LogisticRegression(max_iter=1000)).fit(X, y)
    max_samples = MAX_ROWS_PER_TREE if len(y) > MAX_ROWS_PER_TREE else None
    forest = RandomForestClassifier(
        N_TREES, max_samples=max_samples, random_state=seed, n_jobs=n_jobs
    )
    # Threads would add up the votes in any order, and so break ties differently each time.
    return forest.fit(X, y).set_params(n_jobs=1)


def count_nodes(model: Any) -> int | None:
    """The nodes of a tree, of a forest, or of a model's distinct formulas."""
    if isinstance(model, DecisionTreeClassifier):
        return int(model.tree_.node_count)
    if isinstance(model, RandomForestClassifier):
        return sum(tree.tree_.node_count for tree in model.estimators_)
    if hasattr(model, "formulas_"):
        return sum(formula.size for formula in set(model.formulas_))
    return None
