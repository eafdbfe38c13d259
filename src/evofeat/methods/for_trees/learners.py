"""The learners that stand in for the user's, and their losses on held-out rows."""

from collections.abc import Callable

import numpy as np
from sklearn import ensemble, tree

from evofeat.methods.losses import FloatArray, Outcome

TREE_DEPTH = 4
# Few, large steps on coarse bins rank sets of columns as a slower booster does.
_BOOSTING = {"learning_rate": 0.2, "max_iter": 50, "max_leaf_nodes": 12, "max_bins": 63}
_LARGEST = 1e30

Learner = Callable[[FloatArray, Outcome, FloatArray, Outcome], FloatArray]
"""From the columns and outcomes of training and held-out rows to each held-out row's loss."""


def boosting_losses(X: FloatArray, seen: Outcome, new_X: FloatArray, new: Outcome) -> FloatArray:
    """At the best number of rounds."""
    settings = {**_BOOSTING, "early_stopping": False, "l2_regularization": 1.0, "random_state": 0}
    weights = seen.weights if np.ptp(seen.weights) else None
    if seen.is_numeric:
        regressor = ensemble.HistGradientBoostingRegressor(**settings)
        stages = regressor.fit(X, seen.y, weights).staged_predict(new_X)
    else:
        classifier = ensemble.HistGradientBoostingClassifier(**settings)
        stages = classifier.fit(X, seen.y, weights).staged_decision_function(new_X)
    return min((new.errors(np.atleast_2d(scores.T)).losses for scores in stages), key=np.sum)


def tree_losses(X: FloatArray, seen: Outcome, new_X: FloatArray, new: Outcome) -> FloatArray:
    """Squared errors; for classes those of the probabilities, which are steadier than a count."""
    fitted = small_tree(X, seen)
    new_X = new_X.clip(-_LARGEST, _LARGEST)
    if seen.is_numeric:
        return (fitted.predict(new_X) - new.y) ** 2 * new.weights
    misses = fitted.predict_proba(new_X) - (new.y[:, None] == fitted.classes_)
    return (misses**2).sum(axis=1) * new.weights


def small_tree(X: FloatArray, outcome: Outcome) -> tree.BaseDecisionTree:
    kind = tree.DecisionTreeRegressor if outcome.is_numeric else tree.DecisionTreeClassifier
    learner = kind(max_depth=TREE_DEPTH, random_state=0)
    return learner.fit(X.clip(-_LARGEST, _LARGEST), outcome.y, outcome.weights)


LEARNERS: dict[str, Learner] = {"tree": tree_losses, "boosting": boosting_losses}
