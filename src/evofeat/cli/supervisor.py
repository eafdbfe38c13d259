"""Keeps a command to its time limit, and answers Ctrl-C within a second.

A search stops when asked, but importing, reading a file or growing a forest does not. So every
long step runs on a worker thread, while the main thread draws the bar and watches the clock, and
can walk away from a step that does not end in time.
"""

import math
import queue
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, Self, TypeVar

from evofeat.cli.exits import Unfinished
from evofeat.cli.progress import progress_bar
from evofeat.cli.terminal import Terminal

Result = TypeVar("Result")
Steps = queue.SimpleQueue[Callable[[], None] | None]

# How long a stopped search has to hand over its best so far. Printing takes the rest of a second.
GRACE_SECONDS = 0.7
POLL_SECONDS = 0.02
# Starting up must not use all of a short limit: reading and searching each get this long.
SHORTEST_STEP_SECONDS = 1.0


class Supervisor:
    """Runs the steps of one command."""

    def __init__(self, terminal: Terminal, started: float, time_limit: float | None) -> None:
        self.stop = threading.Event()
        self._terminal = terminal
        self._deadline = started + (math.inf if time_limit is None else time_limit)
        self.seconds_added = 0.0
        self._interrupted_at = math.inf
        self._compiling_seconds: Callable[[], float] | None = None
        self._is_compiling = self._said_compiling = False

    def __enter__(self) -> Self:
        self._on_interrupt = signal.signal(signal.SIGINT, self._interrupt)
        self._steps = _start_worker()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop.set()
        self._steps.put(None)
        signal.signal(signal.SIGINT, self._on_interrupt)

    @property
    def interrupted(self) -> bool:
        return self._interrupted_at < math.inf

    @property
    def deadline(self) -> float:
        """On `time.monotonic`, moved back by the time spent compiling; infinite without a limit."""
        return self._deadline + (self._compiling_seconds() if self._compiling_seconds else 0.0)

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def allow(self, seconds: float) -> None:
        """Move the time limit back, if need be, so that the next step has this long."""
        shortfall = max(seconds - self.seconds_left, 0.0)
        self._deadline += shortfall
        self.seconds_added += shortfall
        if not self.interrupted:
            self.stop.clear()

    def why_stopped(self, was_hurried: bool) -> str | None:
        """The `stopped` key of the JSON output."""
        if self.interrupted:
            return "interrupt"
        return "time_limit" if was_hurried else None

    def compiling(self, seconds_so_far: Callable[[], float] | None) -> None:
        """Told, from any thread, that the engine has begun to compile (or, with None, ended)."""
        self._is_compiling = seconds_so_far is not None
        self._compiling_seconds = seconds_so_far or self._compiling_seconds

    def step(
        self,
        label: str,
        work: Callable[[], Result],
        share_done: Callable[[], float | None] = lambda: None,
        grace: float | None = None,
    ) -> Result:
        """The result of `work`. Raises `Unfinished` if it runs `grace` seconds past the limit.

        A negative `grace` gives up that long before the limit, to leave time for later steps.
        After Ctrl-C no step has more than `GRACE_SECONDS`.
        """
        grace = GRACE_SECONDS if grace is None else grace
        future: Future[Result] = Future()
        self._steps.put(lambda: _settle(future, work))
        with progress_bar(self._terminal.err) as draw:
            while not wait([future], POLL_SECONDS).done:
                now = time.monotonic()
                overdue, ignored = now - self.deadline, now - self._interrupted_at
                if max(overdue, ignored) >= 0:
                    self.stop.set()
                if overdue >= grace or ignored >= min(grace, GRACE_SECONDS):
                    # Later steps must not queue up behind the abandoned one.
                    self._steps.put(None)
                    self._steps = _start_worker()
                    raise Unfinished
                self._announce_compiling()
                if self._is_compiling:
                    draw("Compiling", None)
                else:
                    draw(label, share_done())
        return future.result()

    def load(self, label: str, work: Callable[[], Result]) -> Result:
        """A step that loads code. The time limit waits for it, and leaves the next a moment."""
        result = self.step(label, work, grace=math.inf)
        self.allow(SHORTEST_STEP_SECONDS)
        return result

    def _announce_compiling(self) -> None:
        if self._is_compiling and not self._said_compiling:
            self._said_compiling = True
            self._terminal.note("Compiling the search engine, which is needed only on first use.")

    def _interrupt(self, *_: object) -> None:
        self._interrupted_at = min(self._interrupted_at, time.monotonic())


def _start_worker() -> Steps:
    """One thread for step after step, because joblib ties an open cluster to a thread."""
    steps: Steps = queue.SimpleQueue()

    def work() -> None:
        for step in iter(steps.get, None):
            step()

    threading.Thread(target=work, name="evofeat steps", daemon=True).start()
    return steps


def _settle(future: Future[Any], work: Callable[[], Any]) -> None:
    try:
        future.set_result(work())
    except BaseException as error:
        future.set_exception(error)
