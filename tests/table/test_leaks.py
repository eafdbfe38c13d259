import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine

from evofeat.table import Table, leaking_columns


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.95, 0.05], [0.4, 0.3, 0.2, 0.1]])
def test_columns_derived_from_the_label_are_found(shares):
    rng = np.random.default_rng(0)
    y = np.sort(rng.choice(len(shares), 2000, p=shares))
    X = pd.DataFrame(
        {
            "noise": rng.normal(size=len(y)),
            "strong": y + rng.normal(0, 0.5, len(y)),
            "code": y * 10,
            "code_with_slips": np.where(rng.random(len(y)) < 0.003, 0, y),
            "word": np.array(list("abcd"))[y],
            "amount": y + rng.random(len(y)),
        }
    )
    assert leaking_columns(Table.learn(X), y) == ["code", "code_with_slips", "word", "amount"]


def test_a_column_that_is_filled_in_for_one_class_only_is_found():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=500)
    X = pd.DataFrame({"refund": np.where(y, rng.random(500), np.nan), "age": rng.random(500)})
    assert leaking_columns(Table.learn(X), y) == ["refund"]


@pytest.mark.parametrize("load", [load_breast_cancer, load_iris, load_wine])
def test_strong_honest_columns_are_not_suspected(load):
    X, y = load(return_X_y=True)
    assert leaking_columns(Table.learn(X), y) == []


def test_luck_in_a_short_wide_table_is_not_a_leak():
    X = np.random.default_rng(0).normal(size=(12, 3000))
    assert leaking_columns(Table.learn(X), np.arange(12) % 2) == []


@pytest.mark.parametrize("zero_share", [0, 0.9])
def test_columns_derived_from_a_numeric_outcome_are_found(zero_share):
    rng = np.random.default_rng(0)
    price = np.sort(rng.lognormal(8, 1, 2000) * (rng.random(2000) >= zero_share))
    X = pd.DataFrame(
        {
            "noise": rng.normal(size=2000),
            "size": np.log1p(price) + rng.normal(0, 0.2 + 3 * zero_share, 2000),
            "tax": (0.19 * price).round(),
            "left": 1e6 - price,
        }
    )
    assert leaking_columns(Table.learn(X), price) == ["tax", "left"]
    assert leaking_columns(Table.learn(X), rng.permutation(price)) == []
