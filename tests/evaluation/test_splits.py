import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evofeat.evaluation.splits import labelled, plan_folds, plan_holdout


def table(y):
    return labelled(np.arange(len(y), dtype=float)[:, None], y)


@given(st.integers(2, 6), st.integers(0, 99), st.booleans())
def test_each_row_is_tested_once_and_never_trained_on_then(n_folds, seed, is_grouped):
    rng = np.random.default_rng(seed)
    groups = rng.integers(0, 20, 90) if is_grouped else np.arange(90)
    data = table(rng.integers(0, 3, 90))
    plan = plan_folds(data, n_folds, groups if is_grouped else None, seed)
    assert sorted(row for split in plan.splits for row in split.test_rows) == list(range(90))
    for split in plan.splits:
        assert not set(groups[split.train_rows]) & set(groups[split.test_rows])


def test_fewer_groups_than_folds_gives_fewer_folds_and_a_note():
    plan = plan_folds(table([0, 1] * 15), 5, np.repeat([7, 8, 9], 10), 0)
    assert len(plan.splits) == 3
    assert "only 3 groups" in plan.notes[0]


def test_a_class_of_one_row_gets_a_note():
    plan = plan_folds(table(["a", "b"] * 15 + ["rare"]), 5, None, 0)
    assert len(plan.splits) == 5
    assert "(rare)" in plan.notes[0]


@pytest.mark.parametrize(
    ("y", "cv", "groups", "message"),
    [
        ([0, 1] * 5, 1, None, "at least 2 folds"),
        ([0, 1] * 5, 2, [1] * 10, "two groups"),
        ([0, 1] * 5, 2, [1, 2], "one group for each row"),
        ([0, 1] * 2, 2, [1, 2, None, 2], "no group"),
        ([0, 1] * 5, [], None, "no folds"),
        ([0, 1] * 5, 2, [0, 1] * 5, "only one class"),
    ],
)
def test_impossible_folds_are_refused(y, cv, groups, message):
    with pytest.raises(ValueError, match=message):
        plan_folds(table(y), cv, groups, 0)


def test_a_test_set_with_other_labels_is_noted_or_refused():
    train = table(["a", "b"] * 3)
    assert "2 test rows" in plan_holdout(train, table(["a", "c", "c"])).notes[0]
    with pytest.raises(ValueError, match="Spell the labels the same way"):
        plan_holdout(train, table(["x", "y"]))


@pytest.mark.parametrize(
    ("test_rows", "groups", "message"),
    [
        ([3, 4], None, "tests on rows that it trains on"),
        ([-3], None, "tests on rows that it trains on"),
        ([4, 5], [0, 0, 1, 2, 2, 3], "a group among both"),
        ([4, 6], None, "by position, from 0 to 5"),
        (["a"], None, "by position, from 0 to 5"),
    ],
)
def test_folds_that_leak_or_miss_the_table_are_refused(test_rows, groups, message):
    with pytest.raises(ValueError, match=message):
        plan_folds(table([0, 1] * 3), [([0, 1, 2, 3], test_rows)], groups, seed=0)


def test_an_arrow_table_is_split_like_a_frame():
    data = labelled(pa.table({"x": [0, 1, 2, 3]}), [0, 1, 0, 1])
    (split,) = plan_folds(data, [([0, 1], [2, 3])], None, seed=0).splits
    assert split.test().X["x"].tolist() == [2, 3]
