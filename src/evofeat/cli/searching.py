"""What the commands that search have in common: the table, the engine, cores and the cluster."""

import argparse
import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

import joblib

from evofeat.cli.exits import Unfinished
from evofeat.cli.startup import loading_libraries
from evofeat.cli.supervisor import SHORTEST_STEP_SECONDS, Supervisor
from evofeat.engine import Progress, clock, supervised, warm_up
from evofeat.reading.dataset import Dataset

Result = TypeVar("Result")

# A search made of many short batches of runs cannot tell how far it has come.
SHORTEST_MEASURED_BATCH = 0.5


class Engine:
    """Runs searches as supervised steps."""

    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._clock_lag = time.monotonic() - clock()
        self._latest = Progress("searching")
        self._batch_started = time.monotonic()

    def step(
        self,
        label: str,
        work: Callable[[], Result],
        share_done: Callable[[], float | None] | None = None,
        grace: float | None = None,
    ) -> Result:
        def watched() -> Result:
            with supervised(progress=self._hear, stop=self._supervisor.stop):
                return work()

        share_done = share_done or self._share_of_batch
        return self._supervisor.step(label, watched, share_done, grace)

    def _hear(self, progress: Progress) -> None:
        if progress.stage == "compiling":
            self._supervisor.compiling(lambda: time.monotonic() - clock() - self._clock_lag)
            return
        self._supervisor.compiling(None)
        if progress.total != self._latest.total or progress.done < self._latest.done:
            self._batch_started = time.monotonic()
        self._latest = progress

    def _share_of_batch(self) -> float | None:
        latest = self._latest
        is_long = time.monotonic() - self._batch_started >= SHORTEST_MEASURED_BATCH
        return latest.done / latest.total if is_long and latest.done < latest.total else None


@contextmanager
def open_engine(supervisor: Supervisor, scheduler: str | None) -> Iterator[Engine]:
    """The engine, loaded now so that loading takes no time from a search."""
    engine = Engine(supervisor)
    cluster = ExitStack()
    if scheduler is not None:
        from evofeat.engine.cluster import connect

        supervisor.step("Connecting", lambda: cluster.enter_context(connect(scheduler)))
    try:
        with loading_libraries():
            engine.step("Loading the engine", warm_up, grace=math.inf)
        supervisor.allow(SHORTEST_STEP_SECONDS)
        yield engine
    finally:
        if scheduler is not None:
            with suppress(Unfinished):
                supervisor.step("Disconnecting", cluster.close)


def n_jobs(args: argparse.Namespace) -> int:
    """More threads than cores would only take turns. A cluster brings its own."""
    if args.scheduler is not None:
        return args.jobs
    cores: int = joblib.cpu_count()
    return cores if args.jobs == -1 else min(args.jobs, cores)


def column_options(dataset: Dataset) -> dict[str, Any]:
    """The parameters that tell an estimator what the flags said about the columns."""
    return {
        "categorical_features": list(dataset.categorical) or None,
        "never_set_aside": list(dataset.keep) or None,
    }
