"""The methods compared. Each gives one score for each column, higher being better."""

import time
from collections.abc import Callable

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import mutual_info_classif
from threadpoolctl import threadpool_limits

from evofeat import EmbeddedSelector, FormulaSelector, IntervalRanker

# With their published budgets, methods 3 and 6 would take hours over all the folds.
SECONDS_FOR_PUBLISHED = 5


def _relief(X: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    from skrebate import ReliefF

    return ReliefF(n_neighbors=10).fit(X, y).feature_importances_


def _ours(selector: type, **options: float) -> Callable:
    return lambda X, y, seed: selector(random_state=seed, **options).fit(X, y).scores_


def forest(seed: int) -> RandomForestClassifier:
    return RandomForestClassifier(random_state=seed)


RANKERS = {
    "formulas": _ours(FormulaSelector),
    "forest": lambda X, y, seed: forest(seed).fit(X, y).feature_importances_,
    "information": lambda X, y, seed: mutual_info_classif(X, y, random_state=seed),
    "relieff": _relief,
    "method-3": _ours(IntervalRanker, time_limit=SECONDS_FOR_PUBLISHED),
    "method-6": _ours(EmbeddedSelector, time_limit=SECONDS_FOR_PUBLISHED),
}


def timed(function: Callable, *arguments: object) -> tuple:
    """The result, and the CPU seconds that it took on one thread."""
    with threadpool_limits(1):
        started = time.process_time()
        return function(*arguments), time.process_time() - started


def best_first(method: str, X: np.ndarray, y: np.ndarray, seed: int) -> tuple[np.ndarray, float]:
    """The columns in order, and the seconds. Ties fall at random, not by position."""
    scores, seconds = timed(RANKERS[method], X, y, seed)
    return np.lexsort((np.random.default_rng(seed).random(len(scores)), -scores)), seconds


def warm_up() -> None:
    """Compile everything that a fit can need, so that no timing includes it."""
    X = np.random.default_rng(0).standard_normal((500, 6))
    X[:, 2] = np.exp(X[:, 0])
    FormulaSelector(drop_redundant=True, random_state=0).fit(X, X[:, 0] * X[:, 1] > 0)
