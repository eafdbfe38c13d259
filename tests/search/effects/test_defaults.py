"""Tables on which least squares does well, and on which a search must not do worse."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss

from evofeat import EvofeatWarning, FormulaClassifier, FormulaRegressor, FormulaSelector
from evofeat.formula import column
from evofeat.search.effects.variables import Quantity


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def fit(X, y, sample_weight=None, **parameters):
    return FormulaRegressor(random_state=0, **parameters).fit(X, y, sample_weight)


def test_a_sum_with_a_product_in_it_gets_no_log_link(rng):
    X = pd.DataFrame(rng.uniform(1, 10, (1000, 4)), columns=list("abcd"))
    model = fit(X, (2 * X.a + X.b * X.c / 3 + rng.normal(0, 2, 1000)).abs())
    assert model.loss_ == "squared_error"
    assert {effect.name for effect in model.effects_} == {"a", "b * c"}


@pytest.mark.filterwarnings("ignore::evofeat.EvofeatWarning")
def test_one_very_large_row_does_not_hide_a_line(rng):
    X = pd.DataFrame({"people": np.exp(rng.normal(10, 2, 400)).round(), "z": rng.normal(size=400)})
    y = 0.65 * X.people * rng.normal(1, 0.05, 400)
    assert fit(X, y).score(X, y) > 0.98


@pytest.mark.filterwarnings("ignore::evofeat.EvofeatWarning")
def test_large_claims_are_kept_so_that_predictions_add_up(rng):
    X = pd.DataFrame(rng.uniform(1, 10, (3000, 2)), columns=list("ab"))
    y = (rng.random(3000) < 0.01) * rng.pareto(2, 3000) * 1000 * X.a
    assert fit(X, y).predict(X).sum() == pytest.approx(y.sum(), rel=0.01)


def test_very_uneven_weights_still_give_the_model(rng):
    X = pd.DataFrame(rng.uniform(1, 10, (1000, 3)), columns=list("abc"))
    people, truth = np.ceil(np.exp(rng.normal(6, 2, 1000))), 2 * X.a - X.b
    y = truth + rng.normal(0, 40, 1000) / np.sqrt(people)
    assert fit(X, y, people).score(X, truth) > 0.99


def test_a_trend_carries_on_as_far_again_and_predict_says_so(rng):
    X = pd.DataFrame({"day": pd.date_range("2022-01-01", periods=2000)})
    model = fit(X[:500], 100 + 0.5 * np.arange(500) + rng.normal(0, 10, 500))
    with pytest.warns(EvofeatWarning, match="day lies beyond the training rows"):
        predicted = model.predict(X)
    assert predicted[900] == pytest.approx(550, rel=0.02)
    assert predicted[1100] == predicted[-1]


@pytest.mark.filterwarnings("ignore::evofeat.EvofeatWarning")
def test_the_luck_of_the_last_days_is_not_held_for_the_future(rng):
    day, x = np.repeat(np.arange(200), 30), rng.normal(size=6000)
    y = rng.random(6000) < expit(0.5 * x - 1.3 + rng.normal(0, 0.9, 200)[day])
    X = pd.DataFrame({"when": pd.Timestamp("2023-01-01") + pd.to_timedelta(day, "D"), "x": x})
    model, later = FormulaClassifier(random_state=0).fit(X[day < 140], y[day < 140]), day >= 140
    blind = np.full(later.sum(), y[~later].mean())
    assert log_loss(y[later], model.predict_proba(X[later])) < log_loss(y[later], blind)


def test_a_cut_on_float32_holds_for_the_same_numbers_from_a_file(rng):
    X = pd.DataFrame({"dose": rng.integers(0, 30, 1000) / 10})
    model = fit(X.astype("float32"), 3 * (X.dose > 0.75) + rng.normal(0, 0.5, 1000))
    np.testing.assert_allclose(model.predict(X), model.predict(X.astype("float32")), atol=1e-4)


def test_intervals_allow_for_noise_that_grows_with_a_column(rng):
    held = []
    for _ in range(40):
        X = pd.DataFrame({"a": np.exp(rng.normal(0, 0.8, 300))})
        y = 2 * X.a + rng.normal(size=300) * X.a
        row = fit(X, y, formulas=["a"], search=False).summary().iloc[0]
        held.append(row.low <= 2 <= row.high)
    assert np.mean(held) >= 0.8  # With errors that take the noise as even, it is 0.4.


def test_a_given_logarithm_of_zero_is_refused_with_its_row(rng):
    X = pd.DataFrame({"income": np.r_[rng.uniform(1, 9, 7), 0, rng.uniform(1, 9, 50)]})
    with pytest.raises(ValueError, match=r"logarithm of income.* first at row 7"):
        fit(X, rng.normal(size=58), formulas=["ln(income)"], search=False)


def test_a_ratio_of_positive_columns_can_be_constrained(rng):
    X = pd.DataFrame(rng.lognormal(size=(300, 2)), columns=["amount", "income"])
    y = X.amount / X.income + rng.normal(size=300)
    model = fit(X, y, formulas=["amount / income"], monotonic_cst={"income": -1}, search=False)
    assert (model.predict(X.assign(income=X.income * 1.5)) <= model.predict(X)).all()


def test_copies_of_rows_are_no_evidence(rng):
    X, y = np.tile(rng.normal(size=(150, 6)), (4, 1)), np.tile(rng.normal(size=150), 4)
    with pytest.warns(EvofeatWarning) as said:
        model, selector = fit(X, y), FormulaSelector(random_state=0).fit(X, y)
    assert "450 of the 600 rows are exact copies" in str(said[0].message)
    assert not model.formulas_
    assert not selector.get_support().any()


@pytest.mark.parametrize("place", ["y", "Column 'a'"])
def test_a_code_among_measurements_is_named(rng, place):
    X = pd.DataFrame({"a": rng.uniform(1, 10, 500)})
    y = 2 * X.a + rng.normal(size=500)
    X.loc[4:6, "a"], y[4:7] = (X.a[4:7], 99999) if place == "y" else (99999, y[4:7])
    with pytest.warns(EvofeatWarning, match=f"{place} is 99999 in 3 of its rows, first at row 4"):
        fit(X, y, formulas=["a"], search=False)


@pytest.mark.filterwarnings("ignore::evofeat.EvofeatWarning")
def test_wide_noise_gives_no_model_through_its_pairs(rng):
    fits = (fit(pd.DataFrame(rng.normal(size=(200, 100))), rng.normal(size=200)) for _ in range(10))
    assert sum(bool(model.effects_) for model in fits) <= 1


def test_rare_values_share_a_knot_and_common_ones_do_not():
    rare = np.r_[np.zeros(1500), 140, 440, 480, 555, 561, 576, 740]
    knots = [Quantity(column("x"), column("x"), x).knots(12) for x in (rare, np.tile(rare, 10))]
    assert knots[0].tolist() == [0, 576, 740]
    assert knots[1].tolist() == np.unique(rare).tolist()


@pytest.mark.filterwarnings("ignore::evofeat.EvofeatWarning")
def test_a_log_link_does_not_chase_its_few_large_rows(rng):
    X = pd.DataFrame(rng.normal(size=(150, 12))).add_prefix("x")
    y = np.exp(1.5 * X.x0) * rng.gamma(4, 1 / 4, 150)
    model = fit(X, y, loss="poisson")
    assert model.effects_[0].name == "x0"
    assert all(len(effect.columns) == 1 for effect in model.effects_)
    assert len(model.effects_) <= 4


def test_columns_that_tell_only_by_their_small_difference_are_found(rng):
    big, y, noise = rng.normal(size=(3, 70))
    X = pd.DataFrame({"big": big, "total": 15 * big + y, "idle": noise})
    y = y + rng.normal(size=70) / 5
    assert fit(X, y).score(X, y) > 0.9


@pytest.mark.filterwarnings("ignore::evofeat.EvofeatWarning")
def test_a_pair_adds_no_more_where_no_row_lies_than_where_rows_do(rng):
    lat, lon = rng.uniform(-1, 1, (2, 6000))
    X = pd.DataFrame({"lat": lat, "lon": lon}).query("abs(lat * lon) < 0.15")
    y = 10 * np.sinh(2 * X.lat) * np.sinh(2.5 * X.lon) + 3 * rng.normal(size=len(X))
    model = fit(X, y)
    corners = model.explain(pd.DataFrame({"lat": [-1, -1, 1, 1], "lon": [-1, 1, -1, 1]}))
    pairs = [effect.name for effect in model.effects_ if " with " in effect.name]
    assert pairs
    assert (corners[pairs].abs().max() <= 2 * np.ptp(model.explain(X)[pairs], axis=0)).all()


@pytest.mark.filterwarnings("ignore::evofeat.EvofeatWarning")
@pytest.mark.parametrize("seed", range(3))
def test_a_pair_that_cannot_be_written_down_does_not_spoil_the_model(seed):
    rng = np.random.default_rng(seed)
    series, share = rng.integers(5, size=2000), rng.random(2000)
    low, width = np.array([[500, 2e5, 2, 4, 2700], [11_500, 1.2e5, 15, 21, 12_300]])[:, series]
    X = pd.DataFrame({"series": np.array(list("abcde"))[series], "value": low + share * width})
    assert fit(X, share, loss="poisson").score(X, share) > 0.95


@pytest.mark.parametrize(("rate", "is_logged"), [(0.1, False), (0.6, True)])
def test_a_log_link_must_cut_the_error_by_more_than_a_trifle(rate, is_logged, rng):
    X = pd.DataFrame(rng.uniform(-1.5, 1.5, (20_000, 2)), columns=["age", "dose"])
    y = np.exp(rate * (X.age + X.dose)) + rng.uniform(0, 1, len(X)) * 0.3
    assert (fit(X, y).loss_ != "squared_error") == is_logged


@pytest.mark.filterwarnings("ignore::evofeat.EvofeatWarning")
@pytest.mark.parametrize("seed", [2, 7])
def test_a_fit_that_is_nearly_exact_survives_being_written_down(seed):
    rng = np.random.default_rng(seed)
    names = ["tax", "roads", "smoke", "pupils", "plants"]
    towns = pd.DataFrame(rng.lognormal(size=(60, 5)).round(1), columns=names)
    rows = rng.integers(60, size=300)
    X = towns.iloc[rows].assign(crime=rng.lognormal(size=300))
    y = (rng.exponential(30, 60) * (rng.random(60) < 0.4))[rows]
    assert fit(X, y, loss="squared_error").score(X, y) > 0.85
