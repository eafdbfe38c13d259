import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evofeat.engine import Matrix, scores
from evofeat.engine.measures import HistogramGain

RIDGE = 0.7


def naive_gain(values, residuals, curvature):
    width = 0.4 * np.abs(values - values.mean()).mean()
    bins = np.digitize(values, values.mean() + width * np.arange(-7, 8))
    sums = [(residuals[bins == b].sum(), curvature[bins == b].sum()) for b in range(16)]
    return sum((g**2 - h) / (2 * (h + RIDGE)) for g, h in sums)


def score(values, residuals, curvature, exact=True, program=(0,)):
    measure = HistogramGain(residuals, curvature, ridge=RIDGE)
    return scores(Matrix(values[:, None], exact=exact), measure, [program])[0]


@given(st.sampled_from([2, 15, 16, 17, 100, 5000]), st.integers(0, 2**32), st.booleans())
def test_it_matches_its_twin(n_rows, seed, heavy_tailed):
    rng = np.random.default_rng(seed)
    values = 3 + (rng.standard_cauchy if heavy_tailed else rng.standard_normal)(n_rows)
    values[0] += 1
    state = rng.uniform(-1, 1, n_rows), rng.uniform(0, 0.25, n_rows)
    assert score(values, *state) == pytest.approx(naive_gain(values, *state))


@pytest.mark.parametrize(("scale", "exact"), [(1, False), (1e300, True), (1e-300, True)])
def test_it_sees_an_effect_that_is_not_monotone_at_any_scale(scale, exact):
    values = np.random.default_rng(0).normal(size=1000)
    state = (np.abs(values) > 0.67) - 0.5, np.full(1000, 0.25)
    gain = score(values * scale, *state, exact)
    assert gain == pytest.approx(naive_gain(values, *state), rel=0.01)
    assert gain > 400


@pytest.mark.parametrize("exact", [False, True])
def test_a_constant_gains_nothing_and_an_overflow_is_worst(exact):
    state = np.resize([0.5, -0.5], 40), np.full(40, 0.25)
    assert score(np.full(40, 0.1), *state, exact) == 0
    assert score(np.arange(40.0), *state, exact, program=(*["square"] * 10, 0)) == -np.inf
