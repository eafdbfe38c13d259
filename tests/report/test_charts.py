import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evofeat.report.charts.axis import axis_for
from evofeat.report.charts.classes import MAX_ROWS, sample_classes
from evofeat.report.charts.distribution import distribution


@pytest.mark.filterwarnings("error")
@given(st.lists(st.floats(-5e307, 5e307), min_size=1, max_size=30))
def test_an_axis_keeps_any_values_in_order_and_in_view(values):
    values = np.sort(values)
    axis = axis_for(values)
    positions = axis.place(values)
    assert (np.diff(positions) >= 0).all()
    assert 0 <= positions[0] <= positions[-1] <= 100
    labels = [tick.label for tick in axis.ticks]
    assert 1 <= len(set(labels)) == len(labels) <= 7


def test_a_heavy_tail_does_not_squeeze_the_rest():
    values = np.random.default_rng(0).lognormal(0, 4, 2000)
    low, high = axis_for(values).place(np.quantile(values, [0.1, 0.9]))
    assert high - low > 40


def test_a_formula_with_few_values_gives_their_shares_in_each_class():
    chart = distribution(np.array([0.0, 0, 0, 1, 1, 1]), sample_classes(list("aaaabb")))
    assert [tick.label for tick in chart.axis.ticks] == ["0", "1"]
    assert [each.shares for each in chart.histograms] == [
        [(25, 0.75), (75, 0.25)],
        [(25, 0.0), (75, 1.0)],
    ]


def test_a_rare_class_keeps_all_its_rows_in_the_sample():
    sample = sample_classes(np.arange(100_000) % 1000 == 0)
    assert len(sample.rows) <= MAX_ROWS
    assert np.count_nonzero(sample.codes == 1) == 100
