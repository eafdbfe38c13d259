import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evofeat.engine import Matrix, scores
from evofeat.engine.measures import Gain

RIDGE = 0.7


def naive_gain(values, residuals, curvature, terms, reach):
    """The score test, with the part of z that the terms span found by least squares."""
    z = np.clip((values - values.mean()) / values.std(), -reach, reach)
    root = np.sqrt(curvature)
    weights, *_ = np.linalg.lstsq(terms.T * root[:, None], z * root)
    new = curvature @ (z - weights @ terms) ** 2
    return (z @ residuals) ** 2 / (2 * (new + RIDGE * z.var()))


def model_state(rng, n_rows, n_terms):
    terms = np.vstack([np.ones(n_rows), rng.normal(size=(n_terms, n_rows))])
    p = rng.uniform(0.05, 0.95, n_rows)
    residuals, curvature = (rng.random(n_rows) < p) - p, p * (1 - p)
    orthonormal, _ = np.linalg.qr(terms.T * np.sqrt(curvature)[:, None])
    return residuals - residuals.mean(), curvature, terms, orthonormal.T * np.sqrt(curvature)


def score(values, residuals, curvature, basis, reach=3.0, exact=True):
    gain = Gain(residuals, curvature, basis, ridge=RIDGE, reach=reach)
    return scores(Matrix(values[:, None], exact=exact), gain, [(0,)])[0]


@given(
    st.integers(0, 1000),
    st.sampled_from([15, 16, 17, 300, 4097]),
    st.sampled_from([0, 2, 3, 4, 9]),
    st.sampled_from([1.0, 3.0, np.inf]),
    st.booleans(),
)
def test_gain_matches_its_twin(seed, n_rows, n_terms, reach, exact):
    rng = np.random.default_rng(seed)
    residuals, curvature, terms, basis = model_state(rng, n_rows, n_terms)
    values = rng.standard_t(2, n_rows) + terms[-1] + 5 * residuals
    expected = naive_gain(values, residuals, curvature, terms, reach)
    tolerance = 1e-9 if exact else 1e-3
    actual = score(values, residuals, curvature, basis, reach, exact)
    assert actual == pytest.approx(expected, rel=tolerance, abs=tolerance)


@pytest.mark.parametrize("scale", [1e-300, 1e-20, 1e20, 1e300])
def test_the_unit_of_the_output_changes_nothing(scale):
    rng = np.random.default_rng(0)
    residuals, curvature, _, basis = model_state(rng, 100, 2)
    values = rng.normal(size=100) + residuals
    expected = score(values, residuals, curvature, basis)
    assert score(values * scale, residuals, curvature, basis) == pytest.approx(expected)


def test_a_constant_gains_nothing_and_an_overflow_is_refused():
    residuals, curvature, _, basis = model_state(np.random.default_rng(0), 40, 1)
    gain = Gain(residuals, curvature, basis, ridge=RIDGE, reach=3)
    matrix = Matrix(np.column_stack([np.full(40, 7.0), np.linspace(1, 1e200, 40)]))
    assert scores(matrix, gain, [(0,), ("square", 1)]).tolist() == [0, -np.inf]
