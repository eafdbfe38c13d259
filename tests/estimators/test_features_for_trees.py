import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from evofeat import FormulaFeatures, load, save
from evofeat.errors import NothingFoundWarning
from evofeat.search.for_trees.proposals import Proposals
from tests.exports.running import python_module

N = 1500
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(1, 9, (N, 5)), columns=["a", "b", "c", "d", "age [years]"])
MESSY = X.assign(band=RNG.choice(["<10", "[10, 20)", None], N), d=X.d.mask(X.index % 9 == 0))
NUMBERS = 5 * np.sin(2 * (X.a - X.b)) + X.c + 0.2 * RNG.normal(size=N)


def test_a_small_tree_gets_the_direction_that_cuts_across_its_axes():
    y, tree = X.a + X.b - X.c - X.d > 0, DecisionTreeClassifier(max_depth=4, random_state=0)
    plain = tree.fit(X[:1000], y[:1000]).score(X[1000:], y[1000:])
    helped = make_pipeline(FormulaFeatures(for_model="tree", random_state=0), tree)
    assert helped.fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > plain + 0.1


@pytest.fixture(scope="module")
def features():
    return FormulaFeatures(for_model="boosting", random_state=0).fit(MESSY[:1000], NUMBERS[:1000])


def test_boosting_gains_and_keeps_its_categories_and_gaps(features):
    def error(table):
        booster = HistGradientBoostingRegressor().fit(table[:1000], NUMBERS[:1000])
        return 1 - booster.score(table[1000:], NUMBERS[1000:])

    widened = features.transform(MESSY)
    assert widened.band.dtype == "category"
    assert widened.d.isna().equals(MESSY.d.isna())
    assert error(widened) < error(MESSY.astype({"band": "category"})) / 2


def test_the_features_are_saved_and_exported_as_formulas(features, tmp_path):
    save(features, tmp_path / "features.json")
    widened = features.transform(MESSY)
    pd.testing.assert_frame_equal(load(tmp_path / "features.json").transform(MESSY), widened)
    exported = python_module(features)["transform"](MESSY)
    np.testing.assert_allclose(exported, widened.filter(like="formula_"))


def test_boosting_gets_a_number_against_its_category():
    rng = np.random.default_rng(0)
    district = rng.integers(100, size=N)
    within = rng.normal(size=N)
    homes = pd.DataFrame({"district": [f"d{n}" for n in district]})
    homes["price"] = 50 + rng.normal(0, 8, 100)[district] + within
    y = np.abs(within) + rng.normal(0, 0.2, N)
    fitted = FormulaFeatures(for_model="boosting", random_state=0).fit(homes[:1200], y[:1200])
    against = [each for each in fitted.formulas_ if each.columns == ("price", "district")]
    assert np.corrcoef(against[0](homes[1200:]), within[1200:])[0, 1] > 0.85


def test_where_nothing_helps_nothing_is_added():
    with pytest.warns(NothingFoundWarning):
        fitted = FormulaFeatures(for_model="boosting", random_state=0).fit(X, X.a > 5)
    np.testing.assert_array_equal(fitted.transform(X), X)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "catboost"])
def test_a_pipeline_works_with_each_booster(library, features):
    module = pytest.importorskip(library)
    booster = {
        "lightgbm": lambda: module.LGBMRegressor(verbose=-1, n_jobs=1),
        "xgboost": lambda: module.XGBRegressor(enable_categorical=True, n_jobs=1),
        "catboost": lambda: module.CatBoostRegressor(
            100, 0.2, cat_features=["band"], verbose=False, allow_writing_files=False
        ),
    }[library]()
    pipeline = make_pipeline(FrozenEstimator(features), booster).fit(MESSY[:1000], NUMBERS[:1000])
    new = MESSY[1000:].replace({"band": {"<10": "unseen"}})
    assert np.corrcoef(pipeline.predict(new), NUMBERS[1000:])[0, 1] > 0.9


def test_a_quantity_that_helped_in_the_folds_is_kept_if_the_last_search_misses_it(monkeypatch):
    found = Proposals.quantities.func

    def in_folds_only(self):
        return found(self) if len(self._problem.y) < N else []

    monkeypatch.setattr(Proposals, "quantities", property(in_folds_only))
    monkeypatch.setattr(Proposals, "scores", [])
    fitted = FormulaFeatures(for_model="boosting", random_state=0).fit(X, NUMBERS)
    assert {"a - b", "b - a"} & set(map(str, fitted.formulas_))
