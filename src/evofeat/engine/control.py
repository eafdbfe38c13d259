"""Shares a fit's runs among threads or a cluster, within the fit's time limit."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

import joblib
from joblib.parallel import get_active_backend

from evofeat.engine import supervision
from evofeat.engine.loading import run_task, warm_up
from evofeat.engine.matrix import Matrix
from evofeat.engine.supervision import Progress, ProgressCallback, Supervision, clock
from evofeat.engine.task import Result, Task

T = TypeVar("T")

# Starting joblib's threads and collecting from them costs about this much.
_SECONDS_WORTH_SHARING = 0.02
# Runs that start after time is up share this many slices, however many runs there are.
_LATE_SLICES = 8


class Control:
    """One fit's use of time and cores. The time limit runs from its creation."""

    def __init__(
        self,
        *,
        n_jobs: int | None = None,
        time_limit: float | None = None,
        progress: ProgressCallback | None = None,
    ) -> None:
        self._n_jobs = n_jobs
        self._supervision = supervision.current.get().joined(progress, None, time_limit)

    @property
    def expired(self) -> bool:
        """Time is up, or a stop was asked for. This is for saying so; work uses ``in_time``."""
        return self._supervision.expired()

    def in_time(self, steps: Iterable[T], at_least: int = 0) -> Iterator[T]:
        """The first ``at_least`` steps, then the others for as long as there is time.

        This is how all work keeps to the limit: a loop takes its items from here, and a sequence
        of stages is a loop over them. If ``steps`` computes its items, as ``map`` does, none is
        started late, and one that may have been cut short is left out.
        """
        remaining = iter(steps)
        yield from islice(remaining, at_least)
        while not self.expired:
            one_or_none = list(islice(remaining, 1))
            if not one_or_none or self.expired:
                return
            yield from one_or_none

    @property
    def seconds_left(self) -> float:
        return 0.0 if self.expired else self._supervision.deadline - clock()

    @property
    def n_workers(self) -> int:
        """How many runs can go on at once."""
        backend, _ = get_active_backend(prefer="threads")
        if hasattr(backend, "client"):
            return int(joblib.effective_n_jobs(-1)) if _is_cluster(backend) else 1
        wanted: int = min(joblib.effective_n_jobs(self._n_jobs), joblib.cpu_count())
        if backend.nesting_level:
            # joblib tells its worker processes their share of the cores through this variable.
            share = os.environ.get("OMP_NUM_THREADS", "")
            return min(wanted, int(share)) if share.isdecimal() and int(share) else wanted
        return wanted

    def run(self, matrix: Matrix, tasks: Sequence[Task], skip_late: bool = False) -> list[Result]:
        """The results in task order.

        Once time is up, a run under way returns its best so far. One not yet started gets a
        moment of search, or with ``skip_late`` is left out, unless it is the first.
        """
        token = supervision.current.set(self._supervision)
        try:
            warm_up(matrix.dtype, {task.measure for task in tasks})
        finally:
            supervision.current.reset(token)
        batch = _Batch(matrix, tasks, skip_late, self._supervision)
        backend, _ = get_active_backend(prefer="threads")
        if _is_cluster(backend) and len(tasks) > 1:
            from evofeat.engine.cluster import run_on_cluster

            results = run_on_cluster(backend.client, matrix, tasks, skip_late, self._supervision)
        elif len(tasks) > 1 and batch.worth_sharing() and self.n_workers > 1:
            results = batch.run_in_threads(min(self.n_workers, len(tasks)))
        else:
            results = [batch.run_one(i) for i in range(len(tasks))]
        return [result for result in results if result is not None]


def _is_cluster(backend: Any) -> bool:
    """A fit that is itself a task on a cluster, as in a grid search, keeps its runs to itself."""
    if not hasattr(backend, "client"):
        return False
    from evofeat.engine.cluster import is_worker

    return not is_worker()


class _Batch:
    """Runs that share a matrix, a progress figure and a reason to stop."""

    def __init__(
        self, matrix: Matrix, tasks: Sequence[Task], skip_late: bool, supervision: Supervision
    ) -> None:
        self._matrix, self._tasks, self._skip_late = matrix, tasks, skip_late
        self._abandoned = threading.Event()
        self._supervision = supervision.joined(None, self._abandoned, None)
        self._lock = threading.Lock()
        self._shares_done = [0.0] * len(tasks)
        self._done = 0.0

    def worth_sharing(self) -> bool:
        children = sum(t.settings.population_size * t.settings.generations for t in self._tasks)
        return children * (4e-7 + 4e-10 * self._matrix.n_rows) > _SECONDS_WORTH_SHARING

    def run_one(self, i: int) -> Result | None:
        is_late = self._supervision.expired()
        if is_late and self._skip_late and i > 0:
            return None

        def carry_on(share_done: float) -> bool:
            with self._lock:
                self._done += share_done - self._shares_done[i]
                self._shares_done[i] = share_done
                self._supervision.report(Progress("searching", self._done, len(self._tasks)))
            return not self._supervision.expired()

        is_crowded = is_late and not self._skip_late
        first_slice = min(1.0, _LATE_SLICES / len(self._tasks)) if is_crowded else 1.0
        return run_task(self._matrix, self._tasks[i], carry_on, first_slice)

    def run_in_threads(self, n_threads: int) -> list[Result | None]:
        try:
            parallel = joblib.Parallel(n_threads, require="sharedmem")
            return list(parallel(map(joblib.delayed(self.run_one), range(len(self._tasks)))))
        finally:
            # After Ctrl-C or an error, nobody is waiting for the threads that still search.
            self._abandoned.set()
