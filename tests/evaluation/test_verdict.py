import numpy as np
import pytest

from evofeat.evaluation.verdict import Evidence, compare, judge

WOBBLE = np.array([0.01, -0.01, 0.0, 0.005, -0.005])


def verdict(kind, means):
    means = {("majority", "original"): 0.5, **means}
    samples = {key: mean + np.roll(WOBBLE, n) for n, (key, mean) in enumerate(means.items())}
    return judge(Evidence(kind, "accuracy", means, samples, 0.25, "the formulas", False))


def test_a_gap_counts_only_if_it_exceeds_the_spread_of_the_folds():
    base = np.full(5, 0.8)
    assert compare(base + 0.05 + WOBBLE, base, overlap=0.25) == "better"
    assert compare(base - 0.05 + WOBBLE, base, overlap=0.25) == "worse"
    assert compare(base + 0.05 + 10 * WOBBLE, base, overlap=0.25) == "same"
    assert compare(base + 0.001, base, overlap=0.25) == "same"


def test_a_large_gap_that_could_be_luck_is_not_called_level():
    ours, forest = ("estimator", "original"), ("forest", "original")
    samples = {ours: [0.6, 0.9], forest: [0.85, 0.85]}
    evidence = Evidence("classifier", "f1", {ours: 0.75, forest: 0.85}, samples, 1, "", False)
    assert evidence.standing(ours, forest) == "not clearly below"


def test_equal_models_are_seldom_told_apart():
    scores = np.random.default_rng(0).normal(0.8, 0.03, size=(400, 2, 5))
    claims = [compare(ours, theirs, overlap=0.25) == "better" for ours, theirs in scores]
    assert np.mean(claims) < 0.05


@pytest.mark.parametrize(
    ("ours", "outcome", "words"),
    [
        (0.99, "better", "even a random forest"),
        (0.90, "better", "level with a random forest"),
        (0.85, "better", "but not a random forest"),
        (0.80, "same", "a random forest does better"),
        (0.70, "worse", "logistic regression does better"),
        (0.50, "chance", "do not help"),
    ],
)
def test_the_verdict_on_a_classifier(ours, outcome, words):
    means = {"tree": 0.7, "logistic": 0.8, "forest": 0.9, "estimator": ours}
    found = verdict("classifier", {(model, "original"): mean for model, mean in means.items()})
    assert found.outcome == outcome
    assert words in found.headline


def test_rivals_that_are_not_clearly_beaten_are_joined_by_or():
    samples = {(model, "original"): [0.7] * 4 for model in ["tree", "logistic", "forest"]}
    samples |= {("majority", "original"): [0.1] * 4, ("estimator", "original"): [0.6, 0.9] * 2}
    means = {key: np.mean(scores) for key, scores in samples.items()}
    found = judge(Evidence("classifier", "accuracy", means, samples, 0.25, "the formulas", False))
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
