"""Scoring a fitted classifier, even on a fold that lacks some of the classes."""

import difflib
import warnings
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import metrics as sk
from sklearn.dummy import DummyClassifier

# The classes are uneven when the largest has this many times the rows of the smallest.
UNEVEN_RATIO = 1.5


class Predictions:
    """A model's answers on some test rows, each kind computed once, when first needed."""

    def __init__(self, model: Any, X: Any, y: np.ndarray, classes: np.ndarray) -> None:
        self.model, self.X, self.y, self.classes = model, X, y, classes

    @cached_property
    def labels(self) -> np.ndarray:
        return np.asarray(self.model.predict(self.X))

    @cached_property
    def probabilities(self) -> dict[Any, np.ndarray]:
        """By class; 0 for a class that the model never saw."""
        given = np.asarray(self.model.predict_proba(self.X)).T
        return dict.fromkeys(self.present, np.zeros(len(self.y))) | dict(
            zip(self.model.classes_.tolist(), given, strict=True)
        )

    @cached_property
    def present(self) -> list[Any]:
        return list(dict.fromkeys(self.y.tolist()))


Metric = Callable[[Predictions], float]


def _accuracy(found: Predictions) -> float:
    return float(np.mean(found.labels == found.y))


def _balanced_accuracy(found: Predictions) -> float:
    return float(np.mean([np.mean(found.labels[found.y == c] == c) for c in found.present]))


def _roc_auc(found: Predictions) -> float:
    """The mean over the classes present of each one's area against the rest."""
    if len(found.present) < 2:
        return float("nan")
    areas = [sk.roc_auc_score(found.y == c, found.probabilities[c]) for c in found.present]
    return float(np.mean(areas))


def _neg_log_loss(found: Predictions) -> float:
    of_truth = np.concatenate([found.probabilities[c][found.y == c] for c in found.present])
    return float(np.log(np.maximum(of_truth, np.finfo(float).eps)).mean())


def _f1(found: Predictions) -> float:
    """Of the second of two classes, whatever it is called; otherwise the mean over the classes."""
    scored = found.classes[1:] if len(found.classes) == 2 else found.present
    each = [sk.f1_score(found.y == c, found.labels == c, zero_division=0) for c in scored]
    return float(np.mean(each))


# scikit-learn's scorers of these names refuse text labels, many classes, or a missing class.
_OWN: dict[str, Metric] = {
    "accuracy": _accuracy,
    "balanced_accuracy": _balanced_accuracy,
    "f1": _f1,
    "neg_log_loss": _neg_log_loss,
    "roc_auc": _roc_auc,
    "roc_auc_ovr": _roc_auc,
}
_ALIASES = {"log_loss": "neg_log_loss", "auc": "roc_auc"}


def choose_metrics(scoring: Any, y: np.ndarray) -> dict[str, Metric]:
    """The metric asked for, then balanced accuracy if the classes are uneven."""
    name, metric = _look_up("accuracy" if scoring is None else scoring)
    if isinstance(scoring, str) and name not in _OWN:
        _check_suits_labels(name, metric, y)
    chosen = {name: metric}
    counts = np.unique(y, return_counts=True)[1]
    if counts.max() >= UNEVEN_RATIO * counts.min():
        chosen.setdefault("balanced_accuracy", _balanced_accuracy)
    return chosen


def _look_up(scoring: Any) -> tuple[str, Metric]:
    if callable(scoring):
        name = getattr(scoring, "__name__", "")
        return name if name.isidentifier() else "score", _from_scorer(scoring)
    if not isinstance(scoring, str):
        raise ValueError(f"scoring must be one metric's name or a scorer, not {scoring!r}.")
    name = scoring.lower().replace("-", "_")
    name = _ALIASES.get(name, name)
    if name in _OWN:
        return name, _OWN[name]
    if name in sk.get_scorer_names():
        return name, _from_scorer(sk.get_scorer(name))
    nearest = difflib.get_close_matches(name, sk.get_scorer_names(), n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise ValueError(
        f"There is no metric {scoring!r}.{hint} Use accuracy, balanced_accuracy, f1, roc_auc, "
        "neg_log_loss, or the name of another scikit-learn scorer."
    )


def _from_scorer(scorer: Callable[..., float]) -> Metric:
    return lambda found: float(scorer(found.model, found.X, found.y))


def _check_suits_labels(name: str, metric: Metric, y: np.ndarray) -> None:
    """Try the metric now, rather than fail after the first search."""
    classes = np.unique(y)
    labels = np.tile(classes, 2)
    blank = np.zeros((len(labels), 1))
    guesser = DummyClassifier(strategy="uniform", random_state=0).fit(blank, labels)
    try:
        with warnings.catch_warnings(action="ignore"):
            metric(Predictions(guesser, blank, labels, classes))
    except (ValueError, TypeError) as error:
        raise ValueError(
            f"The metric {name!r} cannot score these classes; choose another. {error}"
        ) from error
