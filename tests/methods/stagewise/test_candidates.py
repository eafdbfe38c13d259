import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evofeat.formula import column
from evofeat.methods.stagewise.candidates import candidate


def candidate_of(values, **options):
    return candidate((0,), column("x"), np.asarray(values, dtype=float), **options)


@given(st.integers(0, 1000), st.sampled_from([1e-300, 1e-3, 1, 1e9, 1e295]), st.floats(-1e4, 1e4))
def test_z_is_the_printed_term_standardised(seed, scale, offset):
    values = (np.random.default_rng(seed).standard_t(2, 200) + offset) * scale
    found = candidate_of(values)
    clipped = values.clip(found.term.low, found.term.high) / scale
    np.testing.assert_allclose(found.z, (clipped - clipped.mean()) / clipped.std(), atol=1e-8)
    np.testing.assert_array_equal(found.standardised(values), found.z)


def test_an_outlier_is_clipped_unless_the_whole_range_is_asked_for():
    values = [*np.linspace(0, 1, 200), 50]
    assert candidate_of(values).term.high < 15
    assert candidate_of(values, reach=np.inf).term.high == 50


def test_a_rare_indicator_keeps_its_range():
    assert candidate_of([0] * 199 + [1]).term[1:] == (0, 1)


@pytest.mark.parametrize("values", [[3, 3, 3], [0, 0, 0], [0.3, 0.1 + 0.2, 0.3]])
def test_a_constant_is_no_candidate(values):
    assert candidate_of(values) is None
