"""Effects are quantities, shapes and tables that a person in the field would accept."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from evofeat import FormulaClassifier, FormulaRegressor

N = 3000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fit(X, y, **parameters):
    kind = FormulaClassifier if y.dtype == bool else FormulaRegressor
    return kind(random_state=0, **parameters).fit(X, y)


def texts(formulas):
    return list(map(str, formulas))


def names(model):
    return [effect.name for effect in model.effects_]


@pytest.mark.parametrize("truth", ["x", "ln(x)", "x > 40", "x^2"])
def test_a_curve_that_is_a_short_formula_is_written_as_one(rng, truth):
    X = pd.DataFrame({"x": rng.integers(1, 100, N), "idle": rng.normal(size=N)})
    values = {"x": X.x, "ln(x)": np.log(X.x), "x > 40": 1.0 * (X.x > 40), "x^2": X.x**2}[truth]
    model = fit(X, 2 * values / values.std() + rng.normal(size=N), loss="squared_error")
    assert texts(model.formulas_) == [truth]


def test_a_bend_has_a_knot_where_it_is_and_no_jump(rng):
    X = pd.DataFrame({"x": rng.uniform(-40, 40, N), "idle": rng.normal(size=N)})
    model = fit(X, np.abs(X.x - 4) + rng.normal(size=N))
    grid = pd.DataFrame({"x": np.linspace(-30, 30, 601), "idle": 0.0})
    np.testing.assert_allclose(model.predict(grid), np.abs(grid.x - 4), atol=0.3)


def test_a_gap_is_part_of_its_columns_one_effect(rng):
    X = pd.DataFrame({"income": rng.uniform(0, 10, N), "idle": rng.normal(size=N)})
    is_blank = rng.random(N) < 0.1
    y = np.where(is_blank, -4, np.minimum(X.income, 5)) + rng.normal(size=N)
    model = fit(X.assign(income=X.income.mask(is_blank)), y)
    assert names(model) == ["income"]
    table = model.effect_table("income")
    assert table.rows.sum() == N
    assert table.rows.iloc[-1] == is_blank.sum()
    assert table.value.iloc[-1] == pytest.approx(y[is_blank].mean() - y.mean(), abs=0.03)


def test_a_sum_of_like_columns_acts_through_a_step_under_a_condition(rng):
    X = pd.DataFrame(rng.uniform(0, 40, (N, 3)), columns=["day_fee", "eve_fee", "night_fee"])
    X["plan"], X["idle"] = rng.choice(["no", "yes"], N), rng.normal(size=N)
    truth = expit(5 * ((X.day_fee + X.eve_fee + X.night_fee > 70) & (X.plan == "no")) - 3)
    model = fit(X, rng.random(N) < truth)
    assert texts(model.quantities_) == ["day_fee + eve_fee + night_fee"]
    assert np.abs(model.predict_proba(X)[:, 1] - truth).mean() < 0.02


def test_a_quantity_takes_the_place_of_its_columns(rng):
    X = pd.DataFrame({"weight": rng.uniform(50, 120, N), "height": rng.uniform(1.5, 2, N)})
    X = X.assign(smoker=rng.random(N) < 0.3)
    model = fit(X, X.weight / X.height**2 + 5 * X.smoker + rng.normal(0, 3, N))
    assert list(model.explain(X)) == ["base value", "weight / height^2", "smoker"]


def test_a_step_under_a_condition_is_sharp(rng):
    X = pd.DataFrame({"minutes": rng.uniform(0, 20, N), "plan": rng.choice(["no", "yes"], N)})
    truth = 4.0 * ((X.minutes > 13.13) & (X.plan == "yes"))
    assert np.mean(np.abs(fit(X, truth + rng.normal(size=N)).predict(X) - truth) > 0.5) < 0.005


def test_dates_give_gaps_hours_and_cuts_that_print_as_dates(rng):
    ordered = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.uniform(0, 700, N), "D")
    X = pd.DataFrame({"ordered": ordered})
    days = rng.uniform(0, 20, N)
    X["shipped"] = ordered + pd.to_timedelta(days, "D")
    y = days / 4 + 2 * (ordered.hour >= 18) + 2 * (ordered > "2024-03-01") + rng.normal(size=N)
    model = fit(X, np.asarray(y))
    assert {"shipped - ordered", "hour(ordered)"} <= set(texts(model.quantities_))
    assert "2024-0" in str(model)


def test_levels_that_act_alike_are_merged_and_a_new_one_gets_the_average(rng):
    X = pd.DataFrame({"state": rng.choice(list("ABCDEFGHIJKL"), N), "idle": rng.normal(size=N)})
    y = 2.0 * X.state.isin(list("CFK")) + rng.normal(size=N)
    model = fit(X, y)
    values = model.effect_table("state").value
    assert set(values.index[values > 0]) == set("CFK")
    assert values.nunique() <= 4
    new = pd.DataFrame({"state": ["Z", None], "idle": 0.0})
    np.testing.assert_allclose(model.predict(new), y.mean(), atol=0.02)


def test_no_level_is_lost_however_many_there_are(rng):
    codes = rng.integers(300, size=N)
    X = pd.DataFrame({"store": [f"s{code}" for code in codes], "z": rng.normal(size=N)})
    truth = rng.normal(0, 5, 300)[codes] + X.z
    model = fit(X, truth + rng.normal(size=N))
    assert model.score(X, truth) > 0.99
    assert len(str(model).splitlines()) < 40


def test_a_pair_holds_only_the_interaction(rng):
    X = pd.DataFrame({"dose": rng.uniform(0, 4, N), "arm": rng.choice(["drug", "placebo"], N)})
    model = fit(X, X.dose * (X.arm == "drug") + rng.normal(size=N))
    assert set(names(model)) == {"dose", "arm", "dose with arm"}
    pair = model.explain(X)["dose with arm"]
    assert pair.groupby(X.arm).mean().abs().max() < 0.05
    assert pair.groupby(X.dose > 2).mean().abs().max() < 0.05


def test_an_interaction_with_no_main_effects_is_found(rng):
    X = pd.DataFrame(rng.choice(["u", "v"], (N, 8))).add_prefix("c")
    assert names(fit(X, (X.c2 == X.c6) + rng.normal(size=N))) == ["c2 with c6"]


def test_of_two_copies_the_first_is_used(rng):
    X = pd.DataFrame({"minutes": rng.uniform(0, 300, N), "idle": rng.normal(size=N)})
    X["charge"] = (X.minutes * 0.17).round(2)
    assert names(fit(X, X.minutes / 100 + rng.normal(size=N))) == ["minutes"]


def test_units_decide_what_may_be_added(rng):
    X = pd.DataFrame(rng.uniform(0, 10, (N, 2)), columns=["p", "q"])
    y = 3.0 * (X.p + X.q > 10) + rng.normal(size=N)
    assert texts(fit(X, y, units={"p": "kg", "q": "kg"}).quantities_) == ["p + q"]
    assert "p + q" not in str(fit(X, y, units={"p": "kg", "q": "EUR"}))
    with pytest.raises(ValueError, match="'weight', which is not a column"):
        fit(X, y, units={"weight": "kg"})


def test_a_zero_denominator_continues_the_trend(rng):
    X = pd.DataFrame({"debt": rng.uniform(1, 9, N), "income": rng.uniform(1, 9, N)})
    model = fit(X, rng.random(N) < expit(2 * X.debt / X.income - 3))
    scores = model.decision_function(pd.DataFrame({"debt": 5.0, "income": [5, 1, 1e-9, 0]}))
    assert scores[0] < scores[1] <= scores[2] <= scores[3]


def test_no_effect_rests_on_fewer_rows_than_min_support(rng):
    X = pd.DataFrame({"a": rng.normal(size=N), "kind": rng.choice(["x", "y"], N)})
    X.loc[:3, "kind"] = "rare"
    y = np.maximum(X.a, 1) + 6 * (X.kind == "rare") + 3 * (X.a < -2) + rng.normal(size=N)
    assert "rare" in str(fit(X, y))
    model = fit(X, y, min_support=200)
    assert "rare" not in str(model)
    assert model.summary().support.min() >= 200


def test_additive_terms_have_one_column_each(rng):
    X = pd.DataFrame(rng.uniform(1, 9, (N, 2)), columns=["a", "b"])
    model = fit(X, X.a * X.b + rng.normal(size=N), terms="additive")
    assert {len(formula.columns) for formula in model.formulas_} == {1}


def test_a_shortened_model_is_the_one_that_its_first_terms_give(rng):
    X = pd.DataFrame(rng.normal(size=(N, 4)), columns=list("abcd"))
    y = 3 * X.a + 2 * np.maximum(X.b, 0) + (X.c > 1) + rng.normal(size=N)
    model = fit(X, y)
    assert names(model)[:3] == ["a", "b", "c"]
    assert (np.diff([point.loss for point in model.path_]) < 0).all()
    short, again = model.shortened(2), fit(X, y, formulas=model.formulas_[:2], search=False)
    assert short.formulas_ == model.formulas_[:2]
    assert names(short) == ["a", "b"]
    np.testing.assert_allclose(short.predict(X), again.predict(X), atol=0.1)


def test_an_effects_table_is_what_it_adds_to_a_row_at_each_knot(rng):
    X = pd.DataFrame({"x": rng.uniform(0, 6, N), "z": rng.normal(size=N)})
    model = fit(X, rng.random(N) < expit(2 * np.sin(X.x) + X.z))
    table = model.effect_table("x")
    at_knots = model.explain(pd.DataFrame({"x": table.index, "z": 0.0})).x
    np.testing.assert_allclose(table.value, at_knots, atol=1e-12)
    np.testing.assert_allclose(table.odds_ratio, np.exp(table.value))
    with pytest.raises(ValueError, match=r"no effect 'y'.*'x'"):
        model.effect_table("y")


def test_a_trend_is_not_told_as_a_pair_of_the_date_with_its_own_month(rng):
    days = rng.uniform(0, 600, N)
    X = pd.DataFrame({"joined": pd.Timestamp("2022-01-01") + pd.to_timedelta(days, "D")})
    y = days / 100 * (1 + (X.joined.dt.month > 6) / 2) + rng.normal(size=N)
    assert not any(" with " in effect.name for effect in fit(X, y).effects_)


@pytest.mark.parametrize("seed", range(3))
def test_a_sum_is_joined_only_by_the_columns_that_count_for_more_than_the_rest(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(1, 11, (1500, 6))).add_prefix("item")
    y = 3 * np.tanh((X.sum(axis=1) - 33) / 5) + 0.15 * (X.item0 + X.item1) + rng.normal(size=1500)
    assert {effect.name for effect in fit(X, y).effects_} == {" + ".join(X), "item0", "item1"}
