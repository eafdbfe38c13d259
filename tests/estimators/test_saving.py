"""Every estimator comes back whole from a model file."""

import numpy as np
import pytest

from evofeat import load, save
from tests.estimators.building import (
    assert_same_fit,
    build,
    each_estimator,
    ignore_our_warnings,
    outcome_for,
)
from tests.tables import messy_table, numeric_table

pytestmark = [each_estimator, ignore_our_warnings]


def _tables():
    X, y = numeric_table(n_classes=3)
    return {
        "messy": messy_table(),
        "unnamed": (np.column_stack([X, 2 * X[:, 0]]), y),
        "huge": (X * 1e300, y > 0),
        "nothing to find": (np.ones_like(X), y.astype(float)),
    }


@pytest.mark.parametrize("case", _tables())
def test_a_loaded_estimator_equals_the_saved_one(name, case, tmp_path):
    X, y = _tables()[case]
    y = outcome_for(name, y)
    fitted = build(name).fit(X, y)
    save(fitted, tmp_path / "first.json")
    loaded = load(tmp_path / "first.json")
    assert type(loaded) is type(fitted)
    assert vars(loaded).keys() == vars(fitted).keys()
    assert loaded.get_params() == fitted.get_params()
    assert_same_fit(loaded, fitted, X)

    save(loaded.fit(X, y), tmp_path / "second.json")
    assert (tmp_path / "second.json").read_bytes() == (tmp_path / "first.json").read_bytes()
