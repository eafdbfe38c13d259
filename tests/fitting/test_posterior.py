"""The evidence for weights, against the density of the outcomes written out in full."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.preprocessing import scale

from evofeat.engine import Control
from evofeat.fitting.additive import AdditiveFit
from evofeat.fitting.appraisal import Appraiser
from evofeat.fitting.bayes_factors import PriorGrid
from evofeat.fitting.design import Block, Strands
from evofeat.fitting.intercepts import RandomIntercepts
from evofeat.fitting.losses import Outcome, SquaredError
from evofeat.fitting.posterior import Elimination, Posterior
from evofeat.fitting.priors import first_variances
from evofeat.fitting.variance import relative_variances


def evidence(X, y, variances):
    return multivariate_normal(cov=np.eye(len(y)) + X * variances @ X.T).logpdf(y)


@pytest.fixture(params=range(3))
def problem(request):
    rng = np.random.default_rng(request.param)
    X = rng.normal(size=(40, 6)) @ rng.normal(size=(6, 6))
    y, variances = X[:, 0] + rng.normal(size=40), rng.uniform(0.1, 2, 6)
    return X, y, variances, Posterior((X.T @ X)[None], (y @ X)[None], variances)


def test_the_weights_are_those_of_ridge_regression(problem):
    X, y, variances, posterior = problem
    assert_allclose(posterior.weights[0], np.linalg.solve(X.T @ X + np.diag(1 / variances), y @ X))


def test_the_evidence_is_that_of_the_density(problem):
    X, y, variances, posterior = problem
    blank = evidence(X, y, 0 * variances)
    assert posterior.evidence == pytest.approx(evidence(X, y, variances) - blank)


@pytest.mark.parametrize("n_idle", [0, 1, 2])
def test_a_factorisation_that_is_carried_on_is_the_one_made_afresh(problem, n_idle):
    X, y, variances, _ = problem
    gram, pull = (X.T @ X)[None], (y @ X)[None]
    variances[[1, 4, 5][: 1 + n_idle]] = 1e-12
    first = Posterior(gram[:, :4, :4], pull[:, :4], variances[:4])
    carried, afresh = Posterior(gram, pull, variances, first), Posterior(gram, pull, variances)
    assert_allclose(carried.roots, afresh.roots, atol=1e-7)
    assert_allclose(carried.weights, afresh.weights, atol=1e-7)


def test_a_gain_is_the_evidence_lost_without_some_weights(problem):
    X, y, variances, posterior = problem
    lost = evidence(X, y, variances) - evidence(X[:, 2:], y, variances[2:])
    assert Elimination(posterior).gains([np.arange(2)])[0] == pytest.approx(lost)


def test_holding_weights_at_zero_is_fitting_without_them(problem):
    X, y, variances, posterior = problem
    left, kept = Elimination(posterior), [0, 2, 3, 5]
    promised, _ = left.without(np.array([1, 4]))
    left.hold(np.array([1, 4]))
    own = X[:, kept]
    weights = np.linalg.solve(own.T @ own + np.diag(1 / variances[kept]), y @ own)
    for found in (promised, left.weights):
        assert_allclose(found[0], np.insert(weights, [1, 3], 0), atol=1e-7)
    whole = evidence(own, y, variances[kept])
    lost = [whole - evidence(X[:, rest], y, variances[rest]) for rest in ([2, 3], [0, 3, 5])]
    assert_allclose(left.gains([np.array([5, 0]), np.array([2])]), lost, rtol=1e-6)


def test_the_slopes_are_the_derivatives_of_the_evidence(problem):
    X, y, variances, posterior = problem
    rises, falls = posterior.slopes(posterior.weights)
    steps = 1e-5 * np.eye(6)
    slopes = [evidence(X, y, variances + s) - evidence(X, y, variances - s) for s in steps]
    assert_allclose(rises - falls, np.array(slopes) / 1e-5, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("size", [1, 2, 6])
def test_a_bayes_factor_is_the_mean_over_priors_of_the_density(problem, size):
    X, y = problem[0][:, :size], np.array([problem[1], problem[1][::-1]])
    penalties = np.c_[np.arange(size) == 0, np.arange(size) / 3]
    logs = [
        sum(evidence(X, own, scale * penalties @ mix) - evidence(X, own, 0) for own in y)
        for mix in ([1, 0], [0, 1], [1, 1])
        for scale in np.geomspace(0.01, 10, 12)
    ]
    bordered = np.array([np.c_[X, own].T @ np.c_[X, own] for own in y])
    gain, _ = PriorGrid(penalties, 0.01).bayes_factor(bordered)
    assert gain == pytest.approx(np.log(np.exp(logs).mean()), abs=1e-4)


def line(x):
    strands = Strands.of_knots(x, np.array([x.min(), x.max()]))
    basis = (np.array([[x.min()], [x.max()]]) - x.mean()) / x.std()
    return Block(strands, basis, np.ones((1, 1)), ("line",))


def fit_of(y):
    return AdditiveFit(Outcome(y, np.ones(len(y)), SquaredError()), Control())


def test_a_block_that_repeats_the_model_earns_nothing_beside_it():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 500))
    fit, held = fit_of(a + b / 2 + rng.normal(size=500)), line(a)
    fit.add({held: first_variances(held)})
    fit.refit()
    appraiser = Appraiser(fit)
    assert appraiser.of(line(a)).gain < 0.5
    assert appraiser.of(line(b)).gain > 15


@pytest.mark.parametrize(("noise", "is_exact"), [(0, True), (1e-3, False)])
def test_a_fit_knows_when_only_rounding_is_left(noise, is_exact):
    a, misses = np.random.default_rng(0).normal(size=(2, 200))
    fit, held = fit_of(3 * a + noise * misses), line(a)
    fit.add({held: first_variances(held)})
    fit.refit()
    assert fit.is_exact == is_exact


def test_an_appraiser_follows_the_blocks_that_join_and_leave():
    rng = np.random.default_rng(0)
    a, b, c, noise = rng.normal(size=(4, 500))
    fit = fit_of(a + b + c + noise)
    first, second, candidate = line(a), line(b), line(c + b - a)
    fit.add({first: first_variances(first)})
    fit.refit()
    old = Appraiser(fit)
    before = old.of(candidate).gain
    fit.add({second: first_variances(second)})
    fit.remove([first])
    old.follow()
    after = old.of(candidate, [second]).gain
    assert after == pytest.approx(Appraiser(fit).of(candidate, [second]).gain)
    assert after != pytest.approx(before, abs=1)


@pytest.mark.parametrize("replaces", [False, True])
def test_the_spread_of_a_gain_is_that_over_bootstrap_resamples(replaces):
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 2000))
    y = a + b / 2 + noise * (1 + np.abs(b))
    new, rivals = (a + b / 2, [0]) if replaces else (b, [])

    def squares(rows, *columns):
        design = np.column_stack([np.ones(2000), *columns])[rows]
        return np.linalg.lstsq(design, y[rows], rcond=None)[1].item()

    gains = [
        (squares(rows, a) - squares(rows, new, *[a] * (not replaces))) / 2
        for rows in rng.integers(2000, size=(400, 2000))
    ]
    fit, held = fit_of(y), [line(a)]
    fit.add({held[0]: first_variances(held[0])})
    fit.refit()
    appraiser = Appraiser(fit)
    found = appraiser.of(line(new), [held[n] for n in rivals], refund=1)
    assert found.replaces == replaces
    assert appraiser.resampled(found).spread == pytest.approx(np.std(gains) / fit.dispersion, 0.1)


@pytest.mark.parametrize(("z", "kept"), [(3, 1 - 5 / 9), (4, 1 - 5 / 16), (10, 1 - 5 / 100)])
def test_a_product_is_shrunk_as_by_a_garrote(z, kept):
    x, noise = np.random.default_rng(0).normal(size=(2, 4000))
    noise = scale(noise - np.polyval(np.polyfit(x, noise, 1), x))
    fit = fit_of(z / 4000**0.5 * scale(x) + noise)
    held = replace(line(x), kinds=("product",))
    fit.add({held: first_variances(held)})
    for _ in range(10):
        fit.refit(1e-6)
    assert fit.weights_of(held).item() * fit.outcome.unit * 4000**0.5 / z == pytest.approx(
        kept, 0.03
    )


def test_a_fit_converges_beside_two_sets_of_intercepts_that_overlap():
    rng = np.random.default_rng(0)
    days = np.repeat(np.arange(100), 20)
    agents = days // 2 + rng.integers(3, size=2000)
    x = days / 30 + rng.normal(size=2000)
    y = x + 2 * rng.normal(size=100)[days] + rng.normal(size=52)[agents] + rng.normal(size=2000)
    fit, held = fit_of(y), line(x)
    fit.intercepts += [RandomIntercepts(days, 100, 1), RandomIntercepts(agents, 52, 1)]
    fit.add({held: first_variances(held)})
    fit.refit()
    assert_allclose(fit.weights_of(held), fit.posterior.weights[:, 1:], rtol=0.01)
    assert fit.weights_of(held).item() * fit.outcome.unit / x.std() == pytest.approx(1, abs=0.06)


def test_rows_that_share_a_level_are_evidence_only_once():
    rng = np.random.default_rng(0)
    codes = np.repeat(np.arange(150), 20)
    y = rng.normal(size=150)[codes] + 0.3 * rng.normal(size=3000)
    idle = [line(rng.normal(size=150)[codes]) for _ in range(10)]

    def best_gain(fit):
        fit.refit()
        return max(Appraiser(fit).of(block).gain for block in idle)

    grouped = fit_of(y)
    grouped.intercepts.append(RandomIntercepts(codes, 150, 1))
    assert best_gain(grouped) < 2 < 10 < best_gain(fit_of(y))


def test_noise_that_grows_with_the_score_is_seen_to():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=5000)
    variances = relative_variances(scores, rng.normal(size=5000) ** 2 * np.exp(scores))
    assert np.polyfit(scores, np.log(variances), 1)[0] == pytest.approx(1, abs=0.1)
    assert_allclose(relative_variances(scores, rng.normal(size=5000) ** 2), 1, atol=0.3)
