import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.model_selection import KFold, ShuffleSplit, TimeSeriesSplit

from evofeat.evaluation.labelled import Labelled
from evofeat.evaluation.splits import plan_folds, plan_holdout


def table(y):
    return Labelled.of(np.arange(len(y), dtype=float)[:, None], y)


@given(st.integers(2, 6), st.integers(0, 99), st.booleans())
def test_each_row_is_tested_once_and_never_trained_on_then(n_folds, seed, is_grouped):
    rng = np.random.default_rng(seed)
    groups = rng.integers(0, 20, 90) if is_grouped else np.arange(90)
    data = table(rng.integers(0, 3, 90))
    plan = plan_folds(data, n_folds, groups if is_grouped else None, seed)
    assert sorted(row for split in plan.splits for row in split.test.rows) == list(range(90))
    for split in plan.splits:
        assert not set(groups[split.train.rows]) & set(groups[split.test.rows])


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
    data = Labelled.of(pa.table({"x": [0, 1, 2, 3]}), [0, 1, 0, 1])
    (split,) = plan_folds(data, [([0, 1], [2, 3])], None, seed=0).splits
    assert split.test.load().X["x"].tolist() == [2, 3]


def copies(n_rows=60, n_copies=3):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["a", "b", "c"])
    X = X.assign(b=X.b.mask(X.b > 1), city=rng.choice(["x", "y"], n_rows))
    origins = rng.permutation(np.tile(np.arange(n_rows), n_copies))
    return X.iloc[origins].assign(row_id=np.arange(len(origins)) + 1), origins


@pytest.mark.parametrize("form", ["frame", "sparse", "grouped"])
def test_copies_of_a_row_stay_in_one_fold(form):
    X, origins = copies()
    if form == "sparse":
        X = sparse.csr_array(X[["a", "c"]].assign(d=X.a.clip(0)).to_numpy())
    groups = np.arange(len(origins)) if form == "grouped" else None
    plan = plan_folds(Labelled.of(X, origins % 2), 5, groups)
    for split in plan.splits:
        assert not set(origins[split.train.rows]) & set(origins[split.test.rows])
    assert "120 repeated rows" in plan.notes[0]


def test_rows_that_agree_by_chance_are_cases_of_their_own():
    X = np.random.default_rng(0).integers(0, 2, (400, 2))
    labelled = Labelled.of(X, X[:, 0] ^ X[:, 1])
    plan = plan_folds(labelled, 5)
    assert [len(split.test.rows) for split in plan.splits] == [80] * 5
    assert "as chance would give" in plan.notes[0]
    assert plan_holdout(labelled, labelled.take(np.arange(50))).notes == ()


def test_test_rows_that_were_trained_on_are_counted():
    X, origins = copies(n_copies=1)
    labelled = Labelled.of(X, origins % 2)
    plan = plan_holdout(labelled.take(np.arange(40)), labelled.take(np.arange(30, 60)))
    assert "Of the 30 test rows, 10 repeat a row that was trained on" in plan.notes[0]
    X, origins = copies()
    assert plan_folds(Labelled.of(X, origins % 2), KFold(5)).share_trained_on > 0.9


@given(st.integers(2, 6), st.integers(0, 99))
def test_folds_in_time_order_train_only_on_the_past(n_folds, seed):
    days = np.random.default_rng(seed).integers(0, 30, 200)
    time = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, unit="D")
    plan = plan_folds(table([0, 1] * 100), n_folds, time=time)
    assert plan.protocol == f"{n_folds} forward folds in time order"
    for split in plan.splits:
        first = days[split.test.rows].min()
        assert split.train.rows.tolist() == np.flatnonzero(days < first).tolist()


@pytest.mark.parametrize(
    ("time", "message"),
    [
        (["1/2/2020"] * 6, "holds text"),
        ([1, 2, np.nan, 4, 5, 6], "first row 2"),
        ([7] * 6, "the same time"),
        ("day", "one date or number for each row"),
    ],
)
def test_times_that_give_no_order_are_refused(time, message):
    with pytest.raises(ValueError, match=message):
        plan_folds(table([0, 1] * 3), 2, time=time)


@pytest.mark.parametrize(
    ("cv", "name"),
    [
        (TimeSeriesSplit(3), "3 forward folds in row order (TimeSeriesSplit)"),
        (ShuffleSplit(3, random_state=0), "3 held-out sets (ShuffleSplit)"),
        (KFold(3), "3-fold cross-validation (KFold)"),
    ],
)
def test_a_splitter_s_folds_are_named_for_what_they_are(cv, name):
    assert plan_folds(table([0, 1] * 20), cv).protocol == name


def test_counts_are_shared_among_the_folds():
    counts = np.array([500.0, 40, 0, 300])
    plan = plan_folds(
        Labelled.of(np.eye(4), [0, 1, 0, 1], sample_weight=counts, is_counted=True), 4
    )
    assert (sum(split.test.counts for split in plan.splits) == counts).all()
    for split in plan.splits:
        assert (split.train.counts + split.test.counts == counts).all()
        assert split.test.load().y.tolist() == [0, 1, 1]
