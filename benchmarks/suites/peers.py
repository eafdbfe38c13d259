"""The models that evofeat is compared with: at their defaults, on one thread."""

from catboost import CatBoostClassifier, CatBoostRegressor
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

_TEXT = make_column_selector(dtype_exclude="number")
_NUMBERS = make_column_selector(dtype_include="number")


def linear(X, is_numeric: bool):
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    model = RidgeCV() if is_numeric else LogisticRegression(max_iter=2000)
    return make_pipeline(make_column_transformer((levels, _TEXT), (numbers, _NUMBERS)), model)


class _LightGBM:
    """Given the categories as such, and timed with the little work that this takes."""

    def __init__(self, is_numeric: bool) -> None:
        self._model = (LGBMRegressor if is_numeric else LGBMClassifier)(n_jobs=1, verbose=-1)

    def fit(self, X, y):
        self._levels = {name: X[name].dropna().unique() for name in _TEXT(X)}
        self._model.fit(self._coded(X), y)
        return self

    def predict(self, X):
        return self._model.predict(self._coded(X))

    def predict_proba(self, X):
        return self._model.predict_proba(self._coded(X))

    def _coded(self, X):
        levels = {
            name: X[name].astype("category").cat.set_categories(own)
            for name, own in self._levels.items()
        }
        return X.assign(**levels).set_axis(map(str, range(X.shape[1])), axis=1)


def lightgbm(X, is_numeric: bool):
    return _LightGBM(is_numeric)


def catboost(X, is_numeric: bool):
    codes = OrdinalEncoder(
        dtype=int, handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2
    )
    columns = make_column_transformer((codes, _TEXT), remainder="passthrough")
    model = (CatBoostRegressor if is_numeric else CatBoostClassifier)(
        iterations=500,
        cat_features=list(range(len(_TEXT(X)))),
        thread_count=1,
        verbose=False,
        allow_writing_files=False,
    )
    return make_pipeline(columns.set_output(transform="pandas"), model)


def ebm(X, is_numeric: bool):
    kind = ExplainableBoostingRegressor if is_numeric else ExplainableBoostingClassifier
    return kind(outer_bags=2, n_jobs=1)


PEERS = {"linear": linear, "LightGBM": lightgbm, "CatBoost": catboost, "EBM": ebm}
