from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evofeat.engine import Control, pairs
from evofeat.engine.pairs import PairScreen


def naive_joint(a, b, y, strata):
    n_classes, score = y.max() + 1, 0.0
    for stratum, i, j in product(np.unique(strata), range(3), range(3)):
        inside = strata == stratum
        observed = np.bincount(y[inside & (a == i) & (b == j)], minlength=n_classes)
        if n := observed.sum():
            expected = n * np.bincount(y[inside], minlength=n_classes) / inside.sum()
            chi_squared = sum(
                (o - e) ** 2 / e for o, e in zip(observed, expected, strict=True) if e
            )
            score += (chi_squared - n_classes + 1) * n / (n + 1)
    return score


def naive_score(a, b, y, strata):
    nothing = np.zeros_like(a)
    terms = [naive_joint(u, v, y, strata) for u in (a, nothing) for v in (b, nothing)]
    return terms[0] - terms[1] - terms[2] + terms[3]


@given(
    st.sampled_from([2, 15, 16, 17, 40]),
    st.sampled_from([3, 31, 32, 33, 300]),
    st.integers(2, 5),
    st.integers(1, 3),
    st.integers(0, 2**32),
)
def test_scores_match_their_twin(n_columns, n_rows, n_classes, n_strata, seed):
    rng = np.random.default_rng(seed)
    levels = rng.integers(rng.integers(1, 4, (n_columns, 1)), size=(n_columns, n_rows))
    y, strata = rng.integers(n_classes, size=n_rows), rng.integers(n_strata, size=n_rows)
    first = int(rng.integers(n_columns - 1))
    scores = PairScreen(levels.astype(np.uint8), y, strata).scores(range(first, n_columns - 1))
    assert scores.shape == (n_columns - 1 - first, n_columns - first)
    for i, j in [(0, 1), (0, scores.shape[1] - 1), (len(scores) - 1, len(scores))]:
        expected = naive_score(levels[first + i], levels[first + j], y, strata)
        assert scores[i, j] == pytest.approx(expected, abs=0.01)


@pytest.fixture
def screen():
    levels = np.random.default_rng(0).integers(3, size=(100, 200), dtype=np.uint8)
    return PairScreen(levels, ((levels[7] + levels[90]) % 3 == 0).astype(int))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_each_column_gets_its_best_partner_however_the_work_is_cut(screen, n_jobs, monkeypatch):
    whole = screen.scores(range(100))
    monkeypatch.setattr(pairs, "_PAIRS_PER_TILE", 300)
    found = screen.best_partners(100, Control(n_jobs=n_jobs))
    assert found.partners[[7, 90]].tolist() == [90, 7]
    np.testing.assert_allclose(found.scores, whole.max(axis=1), atol=1e-3)
    np.testing.assert_allclose(whole[np.arange(100), found.partners], found.scores, atol=1e-3)


def test_a_pair_needs_one_of_its_columns_among_the_anchors(screen):
    assert screen.best_partners(8, Control()).partners[90] == 7
    assert screen.best_partners(7, Control()).scores.max() < 50


def test_nothing_is_scored_once_time_is_up(screen):
    assert (screen.best_partners(100, Control(time_limit=0)).scores == -np.inf).all()
