import signal
import threading
import time

import pytest

from evofeat.cli.exits import Unfinished
from evofeat.cli.searching import Engine
from evofeat.cli.supervisor import Supervisor
from evofeat.cli.terminal import Terminal
from evofeat.engine import Progress, clock, supervision


def supervisor(time_limit=None):
    return Supervisor(Terminal(), time.monotonic(), time_limit)


def test_a_step_gives_its_result_or_its_error():
    with supervisor() as steps:
        assert steps.step("", lambda: 3) == 3
        with pytest.raises(ZeroDivisionError):
            steps.step("", lambda: 1 / 0)


def test_ctrl_c_asks_the_step_to_stop_and_takes_its_result(monkeypatch):
    monkeypatch.setattr("evofeat.cli.supervisor.GRACE_SECONDS", 60)
    before = signal.getsignal(signal.SIGINT)

    def search():
        signal.raise_signal(signal.SIGINT)
        return steps.stop.wait()

    with supervisor() as steps:
        assert steps.step("", search)
        assert steps.why_stopped(was_hurried=False) == "interrupt"
    assert signal.getsignal(signal.SIGINT) is before


def test_a_step_that_ignores_the_time_limit_is_abandoned_and_holds_up_no_other():
    released = threading.Event()
    with supervisor(time_limit=0.01) as steps:
        with pytest.raises(Unfinished):
            steps.step("", released.wait, grace=0)
        steps.step("", released.set, grace=60)
    assert released.is_set()


def test_compiling_is_announced_once_and_not_counted(capsys):
    def compile_slowly():
        clock.pause()
        for _ in range(3):
            supervision.current.get().report(Progress("compiling"))
            time.sleep(0.1)
        clock.resume()

    with supervisor(time_limit=1000) as steps:
        deadline = steps.deadline
        Engine(steps).step("", compile_slowly)
        assert steps.deadline >= deadline + 0.29
    assert capsys.readouterr().err.count("Compiling") == 1
