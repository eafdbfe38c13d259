import os
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from evofeat.engine import Control, Matrix, Settings, Task, supervised
from evofeat.engine.kernels import driver
from evofeat.engine.measures import Correlation, Measure

X = np.random.default_rng(0).normal(size=(300, 5))
MATRIX, MEASURE = Matrix(X[:, 1:]), Correlation(X[:, 0])
TASKS = [Task(MEASURE, Settings(population_size=500, generations=20), seed) for seed in range(8)]
ENDLESS = [Task(MEASURE, Settings(generations=10**9), seed) for seed in range(4)]


def programs(results):
    return [result.program for result in results]


def test_the_number_of_jobs_changes_no_result():
    alone = programs(Control().run(MATRIX, TASKS))
    assert len(set(alone)) == len(TASKS)
    assert programs(Control(n_jobs=2).run(MATRIX, TASKS)) == alone


def test_runs_that_pack_one_measure_at_once_get_the_same_array():
    both_packing = threading.Barrier(2, timeout=60)

    class Meeting(list):
        def __iter__(self):
            both_packing.wait()
            return super().__iter__()

    measure = Measure(len(X), vectors=Meeting([X[:, 0]]))
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(measure.vectors, [MATRIX.dtype] * 2)
    assert first is second


def test_a_run_keeps_alive_the_arrays_that_it_reads_by_address():
    lent = []

    class Forgetful(Correlation):
        def vectors(self, dtype):
            copy = super().vectors(dtype).copy()
            lent.append(weakref.ref(copy))
            return copy

    run = driver.RunDriver(MATRIX, Task(Forgetful(X[:, 0]), TASKS[0].settings, seed=0))
    assert lent
    assert all(reference() is not None for reference in lent)
    assert run.search(lambda share_done: True).best == Control().run(MATRIX, TASKS[:1])[0].best


def test_fits_in_many_threads_share_the_cores(monkeypatch):
    advance, under_way, counts = driver.advance, set(), []

    def counting_advance(address, n_steps):
        under_way.add(address)
        counts.append(len(under_way))
        try:
            return advance(address, n_steps)
        finally:
            under_way.remove(address)

    expected = programs(Control().run(MATRIX, TASKS))
    monkeypatch.setattr(driver, "advance", counting_advance)
    monkeypatch.setattr(driver, "_cores", threading.Semaphore(2))
    with ThreadPoolExecutor(4) as pool:
        fits = list(pool.map(lambda _: Control(n_jobs=-1).run(MATRIX, TASKS), range(4)))
    assert [programs(results) for results in fits] == [expected] * 4
    assert max(counts) <= 2


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_time_limit_ends_every_run_with_its_best_so_far(n_jobs):
    results = Control(n_jobs=n_jobs, time_limit=0.05).run(MATRIX, ENDLESS)
    assert [result.finished for result in results] == [False] * 4
    assert all(result.fitness > 0 for result in results)


def test_many_late_runs_together_search_no_more_than_a_few():
    few, many = (Control(time_limit=0).run(MATRIX, ENDLESS * copies) for copies in (2, 25))
    assert all(result.fitness > 0 for result in many)
    assert sum(run.evaluations for run in many) < 2 * sum(run.evaluations for run in few)


def test_late_runs_can_be_skipped_but_never_the_first():
    assert len(Control(time_limit=0).run(MATRIX, ENDLESS, skip_late=True)) == 1


def test_a_supervisor_sees_progress_and_can_stop_the_search():
    stop, seen = threading.Event(), []

    def watch(progress):
        if progress.stage == "searching":
            seen.append(progress.done)
        if len(seen) == 3:
            stop.set()

    with supervised(progress=watch, stop=stop):
        [result] = Control().run(MATRIX, ENDLESS[:1])
    assert not result.finished
    assert 0 < seen[0] < seen[1] < seen[2] < 1


def test_ctrl_c_propagates_and_ends_the_other_threads():
    def interrupt(progress):
        if progress.stage == "searching":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Control(n_jobs=2, progress=interrupt).run(MATRIX, ENDLESS)
    assert Control().run(MATRIX, TASKS[:1])[0].finished


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    return subprocess.run(
        command, env=env | environment, check=True, capture_output=True, text=True
    )


def test_importing_the_engine_does_not_import_numba():
    code = "import sys, evofeat, evofeat.engine; print('numba' in sys.modules)"
    assert run_python(code).stdout == "False\n"
