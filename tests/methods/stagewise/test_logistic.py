import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from evofeat.engine import Control
from evofeat.methods.stagewise import logistic
from evofeat.methods.stagewise.logistic import INTERCEPT_RIDGE, Labels, fit_logistic, softmax
from tests.tables import numeric_table


def fitted(X, labels, ridge):
    design = np.vstack([np.ones(len(X)), X.T])
    ridges = np.r_[INTERCEPT_RIDGE, np.full(X.shape[1], ridge)]
    start = np.zeros((labels.n_scores, len(design)))
    return design, ridges, fit_logistic(design, labels, ridges, start, Control())


@pytest.mark.parametrize(("n_classes", "n_columns"), [(2, 5), (4, 5), (8, 40)])
def test_the_fit_matches_scikit_learn(n_classes, n_columns):
    X, y = numeric_table(300, n_columns, n_classes)
    weights = np.random.default_rng(0).uniform(0.5, 1.5, len(y))
    design, _, fit = fitted(X, Labels(y, weights, n_classes), ridge=2.0)
    twin = LogisticRegression(C=0.5, tol=1e-10, max_iter=1000).fit(X, y, weights)
    expected = twin.predict_proba(X)
    probabilities, _ = softmax(fit.coefficients @ design)
    np.testing.assert_allclose(probabilities, expected.T[-len(probabilities) :], atol=0.02)
    loss = log_loss(y, expected, sample_weight=weights, normalize=False)
    assert fit.penalised_loss == pytest.approx(loss + np.sum(twin.coef_**2), abs=0.05)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_working_in_pieces_changes_nothing(n_classes, monkeypatch):
    X, y = numeric_table(n_classes=n_classes)
    labels = Labels(y, np.ones(len(y)), n_classes)
    *_, whole = fitted(X, labels, 1.0)
    monkeypatch.setattr(logistic, "_CELLS_PER_PIECE", 100)
    *_, pieces = fitted(X, labels, 1.0)
    np.testing.assert_allclose(pieces.coefficients, whole.coefficients, atol=1e-6)


def test_walds_estimate_is_close_to_a_refit_for_a_weak_term():
    X, y = numeric_table(2000)
    X[:, 2] += 0.2 * y
    labels = Labels(y, np.ones(len(y)), 2)
    design, ridges, fit = fitted(X, labels, 1.0)
    covariances = logistic.score_covariances(design, labels, ridges, fit.coefficients)
    *_, without = fitted(np.delete(X, 2, axis=1), labels, 1.0)
    estimate = logistic.wald_losses(fit.coefficients, covariances)[3]
    assert estimate == pytest.approx(without.penalised_loss - fit.penalised_loss, rel=0.1)
