import threading

import pytest

from evofeat.engine import Control, supervised


@pytest.fixture
def stop():
    event = threading.Event()
    with supervised(stop=event):
        yield event


def test_a_loop_ends_when_time_is_up_and_no_further_step_is_drawn(stop):
    steps, taken = iter(range(5)), []
    for step in Control().in_time(steps):
        taken.append(step)
        if step == 2:
            stop.set()
    assert (taken, list(steps)) == ([0, 1, 2], [3, 4])


def test_a_computed_step_that_was_cut_short_is_left_out(stop):
    def compute(step):
        if step == 2:
            stop.set()
        return step

    assert list(Control().in_time(map(compute, range(5)))) == [0, 1]


@pytest.mark.parametrize("at_least", [0, 2, 9])
def test_the_steps_that_must_be_taken_are_taken_however_late(stop, at_least):
    assert list(Control().in_time(range(5), at_least)) == list(range(5))
    stop.set()
    assert list(Control().in_time(range(5), at_least)) == list(range(5))[:at_least]
