"""Spreads runs over a Dask cluster, through joblib."""

import asyncio
import contextlib
import threading
import uuid
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import joblib
import numpy as np

from evofeat.engine.loading import run_task, warm_up
from evofeat.engine.matrix import Matrix
from evofeat.engine.measures import Measure
from evofeat.engine.supervision import Progress, Supervision, clock
from evofeat.engine.task import Result, Task

try:
    import distributed
except ImportError as error:
    raise ImportError("A cluster needs Dask: pip install distributed.") from error

_SECONDS_TO_CONNECT = 4
_SECONDS_BETWEEN_CHECKS = 0.1
_DELIVERY_ATTEMPTS = 3

_delivered: weakref.WeakValueDictionary[str, Matrix] = weakref.WeakValueDictionary()


@contextlib.contextmanager
def connect(address: str) -> Iterator[None]:
    """Send the runs of the fits that this thread makes to the scheduler at ``address``."""
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise ConnectionError(
            f"No Dask scheduler answers at {address}. Check the address (such as "
            "tcp://HOST:8786), or start one with `dask scheduler`."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
        except TimeoutError as error:
            raise ConnectionError(
                f"The scheduler at {address} has no workers. Start some with "
                f"`dask worker {address}`, on machines that have evofeat installed."
            ) from error
        with joblib.parallel_config(backend="dask"):
            yield


def is_worker() -> bool:
    """Whether this thread is itself doing a task of a cluster."""
    try:
        distributed.get_worker()
    except ValueError:
        return False
    return True


def run_on_cluster(
    client: Any, matrix: Matrix, tasks: Sequence[Task], skip_late: bool, supervision: Supervision
) -> list[Result | None]:
    clock.pause()
    try:
        one_of_each_kind = list({task.measure.kernel: task.measure for task in tasks}.values())
        client.run(_warm_up, matrix.dtype, one_of_each_kind, on_error="ignore")
    finally:
        clock.resume()
    name = _deliver(client, matrix)
    with _relayed_stop(client, supervision) as stop:
        parallel = joblib.Parallel(-1, batch_size=1, pre_dispatch="all", return_as="generator")
        calls = (
            joblib.delayed(_run_on_worker)(name, task, stop, skip_late and i > 0)
            for i, task in enumerate(tasks)
        )
        results = []
        for result in parallel(calls):
            results.append(result)
            supervision.report(Progress("searching", len(results), len(tasks)))
    return results


async def _warm_up(dtype: np.dtype, measures: list[Measure]) -> None:
    # In a thread, so that the worker keeps answering the scheduler while it compiles.
    await asyncio.to_thread(warm_up, dtype, measures)


def _run_on_worker(matrix_name: str, task: Task, stop_name: str, skip_late: bool) -> Result | None:
    stop = distributed.Event(stop_name)
    if skip_late and stop.is_set():
        return None
    return run_task(_delivered[matrix_name], task, lambda done: done == 1 or not stop.is_set())


class _Delivery(distributed.WorkerPlugin):
    """Unlike scattered data, a plugin outlives any worker, and reaches those that join later."""

    def __init__(self, name: str, matrix: Matrix) -> None:
        self.name, self._matrix = name, matrix

    def setup(self, worker: Any) -> None:
        _delivered.setdefault(self.name, self._matrix)


def _deliver(client: Any, matrix: Matrix) -> str:
    """Put the matrix on every worker for as long as it lives here, and return its name there."""
    for name, known in list(_delivered.items()):
        if known is matrix and name.startswith(client.id):
            return name
    name = f"{client.id}-evofeat-{uuid.uuid4().hex}"
    weakref.finalize(matrix, _withdraw, client, name)
    for attempts_left in reversed(range(_DELIVERY_ATTEMPTS)):
        try:
            client.register_plugin(_Delivery(name, matrix))
            break
        except OSError:
            # A worker died on the way. The scheduler soon drops it.
            if not attempts_left:
                raise
        except ImportError as error:
            raise ImportError(f"Install evofeat on every Dask worker: {error}.") from error
    _delivered[name] = matrix
    return name


def _withdraw(client: Any, name: str) -> None:
    if client.status == "running":
        with contextlib.suppress(OSError, ValueError):
            client.unregister_worker_plugin(name)


@contextlib.contextmanager
def _relayed_stop(client: Any, supervision: Supervision) -> Iterator[str]:
    """The name of an event on the scheduler, set once time is up or the fit is abandoned."""
    event = distributed.Event(f"evofeat-{uuid.uuid4().hex}", client)
    over = threading.Event()

    def watch() -> None:
        while not supervision.expired():
            if over.wait(_SECONDS_BETWEEN_CHECKS):
                return
        event.set()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield event.name
    except BaseException:
        if client.status == "running":
            event.set()
        raise
    finally:
        over.set()
        watcher.join()
    event.clear()
