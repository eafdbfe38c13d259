"""Watching and stopping searches from outside, and a clock that leaves out compilation."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal, NamedTuple


class Progress(NamedTuple):
    """``done`` of the ``total`` runs in the current batch; a run under way counts in part."""

    stage: Literal["compiling", "searching"]
    done: float = 0.0
    total: int = 0


ProgressCallback = Callable[[Progress], None]


class _SearchClock:
    """Monotonic seconds that stand still while any thread compiles or loads kernels."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pauses = 0
        self._paused_at = 0.0
        self._lost = 0.0

    def __call__(self) -> float:
        with self._lock:
            return (self._paused_at if self._pauses else time.monotonic()) - self._lost

    def pause(self) -> None:
        with self._lock:
            if not self._pauses:
                self._paused_at = time.monotonic()
            self._pauses += 1

    def resume(self) -> None:
        with self._lock:
            self._pauses -= 1
            if not self._pauses:
                self._lost += time.monotonic() - self._paused_at


clock = _SearchClock()


@dataclass(frozen=True)
class Supervision:
    callbacks: tuple[ProgressCallback, ...] = ()
    stops: tuple[threading.Event, ...] = ()
    deadline: float = float("inf")
    """On ``clock``."""

    def joined(
        self, progress: ProgressCallback | None, stop: threading.Event | None, seconds: float | None
    ) -> "Supervision":
        return Supervision(
            self.callbacks + (() if progress is None else (progress,)),
            self.stops + (() if stop is None else (stop,)),
            self.deadline if seconds is None else min(self.deadline, clock() + seconds),
        )

    def expired(self) -> bool:
        return clock() >= self.deadline or any(stop.is_set() for stop in self.stops)

    def report(self, progress: Progress) -> None:
        for callback in self.callbacks:
            callback(progress)


_UNSUPERVISED = Supervision()
current: ContextVar[Supervision] = ContextVar("evofeat_supervision", default=_UNSUPERVISED)


@contextmanager
def supervised(
    *,
    progress: ProgressCallback | None = None,
    stop: threading.Event | None = None,
    deadline: float | None = None,
) -> Iterator[None]:
    """Watch every search started inside, and end it at ``stop`` or ``deadline``.

    ``deadline`` is on ``time.monotonic``, and moves back by the time spent compiling.
    ``progress`` may be called from any thread. An outer supervisor stays in force.
    """
    seconds = None if deadline is None else deadline - time.monotonic()
    token = current.set(current.get().joined(progress, stop, seconds))
    try:
        yield
    finally:
        current.reset(token)
