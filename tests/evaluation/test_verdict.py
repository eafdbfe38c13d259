import numpy as np
import pytest

from evofeat.evaluation.contenders import Contender, Lineup
from evofeat.evaluation.verdict import Evidence, compare, judge

WOBBLE = np.array([0.01, -0.01, 0.0, 0.005, -0.005])


def evidence(samples, kind="classifier", learner=None, metric="accuracy"):
    roles = ("mean", "ridge") if kind == "regressor" else ("majority", "logistic")
    samples = {Contender(*key): scores for key, scores in samples.items()}
    means = {key: np.mean(scores) for key, scores in samples.items()}
    return Evidence(Lineup(kind, *roles, learner), metric, means, samples, 0.25, "the formulas")


def verdict(kind, means, learner=None):
    means = {("majority", "original"): 0.5, **means}
    samples = {key: mean + np.roll(WOBBLE, n) for n, (key, mean) in enumerate(means.items())}
    return judge(evidence(samples, kind, learner))


def test_a_gap_counts_only_if_it_exceeds_the_spread_of_the_folds():
    base = np.full(5, 0.8)
    assert compare(base + 0.05 + WOBBLE, base, overlap=0.25) == "better"
    assert compare(base - 0.05 + WOBBLE, base, overlap=0.25) == "worse"
    assert compare(base + 0.05 + 10 * WOBBLE, base, overlap=0.25) == "same"
    assert compare(base + 0.001, base, overlap=0.25) == "same"


def test_a_large_gap_that_could_be_luck_is_not_called_level():
    ours, forest = ("estimator", "original"), ("forest", "original")
    samples = {ours: [0.6, 0.9], forest: [0.85, 0.85]}
    assert evidence(samples).standing(ours, forest) == "not clearly below"


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_the_verdict_on_errors_is_the_same_in_any_unit(unit):
    errors = {"mean": 1, "tree": 0.7, "ridge": 0.6, "forest": 0.4, "estimator": 0.402}
    samples = {(model,): -unit * (error + WOBBLE) for model, error in errors.items()}
    found = judge(evidence(samples, "regressor", metric="neg_mean_absolute_error"))
    assert found.headline.endswith("beat the simple models and are level with a random forest.")


def test_equal_models_are_seldom_told_apart():
    scores = np.random.default_rng(0).normal(0.8, 0.03, size=(400, 2, 5))
    claims = [compare(ours, theirs, overlap=0.25) == "better" for ours, theirs in scores]
    assert np.mean(claims) < 0.05


@pytest.mark.parametrize(
    ("ours", "outcome", "words"),
    [
        (0.99, "better", "even gradient boosting"),
        (0.90, "better", "level with gradient boosting"),
        (0.85, "better", "but not gradient boosting"),
        (0.80, "same", "gradient boosting does better"),
        (0.70, "worse", "logistic regression does better"),
        (0.50, "chance", "do not help"),
    ],
)
def test_the_verdict_on_a_classifier(ours, outcome, words):
    means = {"tree": 0.7, "logistic": 0.8, "forest": 0.86, "boosting": 0.9, "estimator": ours}
    found = verdict("classifier", {(model, "original"): mean for model, mean in means.items()})
    assert found.outcome == outcome
    assert words in found.headline


def test_rivals_that_are_not_clearly_beaten_are_joined_by_or():
    samples = {(model, "original"): [0.7] * 4 for model in ["tree", "logistic", "forest"]}
    samples |= {("majority", "original"): [0.1] * 4, ("estimator", "original"): [0.6, 0.9] * 2}
    found = judge(evidence(samples))
    assert found.headline.endswith("and do not clearly beat logistic regression.")
    assert found.detail.endswith("logistic regression (0.700) or a random forest (0.700).")


@pytest.mark.parametrize(
    ("tree", "logistic", "outcome", "words"),
    [
        (0.9, 0.8, "better", "help a decision tree."),
        (0.9, 0.7, "same", "help a decision tree but hurt logistic regression"),
        (0.8, 0.8, "same", "do not clearly help"),
        (0.7, 0.8, "worse", "the original columns do better"),
    ],
)
def test_the_verdict_on_new_features(tree, logistic, outcome, words):
    means = {("tree", "original"): 0.8, ("logistic", "original"): 0.8}
    found = verdict("transformer", means | {("tree", "new"): tree, ("logistic", "new"): logistic})
    assert found.outcome == outcome
    assert words in found.headline


def test_features_meant_for_one_learner_are_judged_by_it_alone():
    means = {("tree", "original"): 0.7, ("tree", "new"): 0.9}
    means |= {("logistic", "original"): 0.8, ("logistic", "new"): 0.8}
    assert verdict("transformer", means, learner="logistic").outcome == "same"
