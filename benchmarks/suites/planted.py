"""Tables in which known quantities act through a bend or a step, among idle columns."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import spearmanr
from sklearn.metrics import log_loss, mean_squared_error

from benchmarks.suites.tables import estimator_for
from evofeat import Formula

QUANTITIES = (
    "debt / income",
    "day_charge + evening_charge + night_charge",
    "shipped - ordered",
    "hour(called)",
    "weekday(called)",
)
N_PLANTED = 3
N_ROWS = 8000


class Planted(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    truth: np.ndarray
    """The true model's prediction: a number, or the second class's probability."""
    quantities: list[Formula]
    n_terms: int


def columns(n_rows: int, rng: np.random.Generator) -> pd.DataFrame:
    def moments(unit: str, span: int) -> pd.Series:
        return pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(span, size=n_rows), unit)

    ordered = moments("D", 700)
    return pd.DataFrame(
        {
            "debt": rng.lognormal(9, 0.6, n_rows).round(),
            "income": rng.lognormal(10, 0.5, n_rows).round(),
            "day_charge": rng.gamma(9, 3, n_rows).round(2),
            "evening_charge": rng.gamma(6, 3, n_rows).round(2),
            "night_charge": rng.gamma(4, 3, n_rows).round(2),
            "ordered": ordered,
            "shipped": ordered + pd.to_timedelta(rng.integers(30, size=n_rows), "D"),
            "called": moments("min", 700 * 24 * 60),
            "region": rng.choice(list("ABCDEFGHIJKL"), n_rows),
            "plan": rng.choice(["no", "yes"], n_rows),
            "channel": rng.choice(["shop", "web", "phone", "post"], n_rows),
            "age": rng.integers(18, 90, n_rows),
            "rent": rng.lognormal(7, 0.4, n_rows).round(),
            "visits": rng.poisson(4, n_rows),
            "rating": rng.normal(size=n_rows),
            "distance": rng.exponential(20, n_rows),
        }
    )


def planted(seed: int, is_numeric: bool, n_rows: int) -> Planted:
    """Three quantities, each under a condition one time in three, and a group of regions."""
    rng = np.random.default_rng(seed)
    X = columns(n_rows, rng)
    quantities = [Formula.parse(text) for text in rng.choice(QUANTITIES, N_PLANTED, False)]
    score = X["region"].isin(rng.choice(X["region"].unique(), 4, False)).to_numpy(float)
    for quantity in quantities:
        values = quantity(X)
        cut = np.quantile(values, rng.uniform(0.3, 0.7), method="nearest")
        shape = values > cut if rng.random() < 0.5 else np.maximum(values - cut, 0)
        term = shape * (X["plan"] == "yes").to_numpy() if rng.random() < 1 / 3 else shape
        score = score + rng.choice([-1, 1]) * rng.uniform(0.5, 0.9) * term / term.std()
    score -= score.mean()
    if is_numeric:
        return Planted(X, score + rng.normal(size=n_rows), score, quantities, N_PLANTED + 1)
    return Planted(X, rng.random(n_rows) < expit(score), expit(score), quantities, N_PLANTED + 1)


def measured(seed: int) -> dict[str, float]:
    """Odd seeds have numbers. A quantity is found if one of the model's orders the rows alike."""
    is_numeric = bool(seed % 2)
    X, y, truth, quantities, n_terms = planted(seed, is_numeric, 3 * N_ROWS)
    model = estimator_for(is_numeric).fit(X[:N_ROWS], y[:N_ROWS])
    new, loss = X[N_ROWS:], mean_squared_error if is_numeric else log_loss
    predicted = model.predict(new) if is_numeric else model.predict_proba(new)[:, 1]
    is_found = [
        any(abs(spearmanr(own(new), found(new))[0]) > 0.999 for found in model.quantities_)
        for own in quantities
    ]
    return {
        "share found": np.mean(is_found),
        "excess loss, %": 100
        * (loss(y[N_ROWS:], predicted) / loss(y[N_ROWS:], truth[N_ROWS:]) - 1),
        "terms per true term": len(model.formulas_) / n_terms,
    }


def table(seeds: range) -> pd.DataFrame:
    return pd.DataFrame(map(measured, seeds), seeds).agg(["mean", "min", "max"])
