"""Work that is shared between the caller and a pool."""

import threading

import pytest
from joblib import cpu_count

from evofeat.engine import Control
from evofeat.fitting.threads import shared, sharing

pytestmark = pytest.mark.skipif(cpu_count() < 2, reason="There is no second core to share with.")


@pytest.mark.parametrize("n_items", [0, 1, 2, 50])
def test_each_item_is_done_once_and_comes_back_in_order_even_when_shared_again(n_items):
    done = []

    def square(n):
        done.append(n)
        return sum(shared(abs, [-n] * n))

    with sharing(Control(n_jobs=2), 10**6):
        assert list(shared(square, range(n_items))) == [n * n for n in range(n_items)]
    assert sorted(done) == list(range(n_items))


def test_the_caller_and_the_pool_work_at_once():
    meeting = threading.Barrier(2, timeout=30)
    with sharing(Control(n_jobs=2), 10**6):
        assert sorted(shared(lambda _: meeting.wait(), range(2))) == [0, 1]
