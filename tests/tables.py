"""Small generated tables for the tests."""

import numpy as np
import pandas as pd


def numeric_table(n_rows=120, n_columns=5, n_classes=2, seed=0):
    """Normal columns; the class follows the first two, with some noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    signal = X[:, 0] + X[:, 1] + 0.3 * rng.normal(size=n_rows)
    cuts = np.quantile(signal, np.linspace(0, 1, n_classes + 1)[1:-1])
    return X, np.digitize(signal, cuts)


def messy_table(n_rows=240, seed=0):
    """One column of every kind that people have, with gaps, and text labels."""
    rng = np.random.default_rng(seed)
    age = rng.uniform(18, 80, n_rows).round(1)
    city = rng.choice(["Zürich", "O'Fallon", "東京"], n_rows)
    days = rng.integers(0, 900, n_rows)
    signal = (age - 49) / 18 + 1.5 * (city == "東京") + days / 450 + rng.normal(0, 0.5, n_rows)
    X = pd.DataFrame(
        {
            "customer_id": np.arange(1000, 1000 + n_rows),
            "age (years)": np.where(rng.random(n_rows) < 0.1, np.nan, age),
            "home `city`": pd.Series(city).mask(rng.random(n_rows) < 0.1),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D"),
            "visits": pd.Series(rng.poisson(3, n_rows), dtype="Int64").mask(days < 40),
            "member": rng.random(n_rows) < 0.5,
            "plan": pd.Categorical(rng.choice([1, 2, 3], n_rows)),
            "currency": "EUR",
            "comment": [f"called about order number {row}" for row in range(n_rows)],
            "unused": np.nan,
        }
    )
    return X, pd.Series(np.where(signal > np.median(signal), "left", "stayed"), name="outcome")
