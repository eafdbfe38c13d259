"""What two threads gain, and what a cluster costs."""

import time

import distributed
import numpy as np

from benchmarks.speed import problems
from benchmarks.speed.printing import print_table
from evofeat import IntervalRanker
from evofeat.engine import Control, Matrix, Settings, Task, cluster
from evofeat.engine.measures import Correlation

REPEATS = 5


def _seconds(job):
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def _median_seconds(job):
    job()
    return np.median([_seconds(job) for _ in range(REPEATS)])


def run_threads(folder):
    problem, rows = problems.wdbc(folder), []
    for n_runs in [8, 64]:

        def fit(n_jobs, n_runs=n_runs):
            ranker = IntervalRanker(n_runs=n_runs // 2, n_jobs=n_jobs, random_state=0)
            return _seconds(lambda: ranker.fit(problem.X, problem.y))

        fit(2)
        one, two = np.median([(fit(1), fit(2)) for _ in range(REPEATS)], axis=0)
        rows.append([n_runs, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"])
    print_table(
        "IntervalRanker on wdbc, wall time", ["runs", "1 job, s", "2 jobs, s", "ratio"], rows
    )


def run_cluster(folder):
    rng = np.random.default_rng(0)
    small, large = rng.normal(size=(500, 30)), rng.normal(size=(50_000, 500))
    idle, usual = Settings(population_size=2, generations=0), Settings()
    batches = {
        "2 empty runs": (small, idle, 2),
        "202 empty runs": (small, idle, 202),
        "2 empty runs on 100 MB": (large, idle, 2),
        "64 runs on 500 rows": (small, usual, 64),
        "8 runs on 20,000 rows": (rng.normal(size=(20_000, 30)), usual, 8),
    }

    def work(X, settings, n_runs):
        measure = Correlation(rng.normal(size=len(X)) + X[:, 0])
        tasks = [Task(measure, settings, seed) for seed in range(n_runs)]
        return lambda: Control(n_jobs=2).run(Matrix(X), tasks)

    jobs = [work(*batch) for batch in batches.values()]
    on_threads = [_median_seconds(job) for job in jobs]
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as local,
        cluster.connect(local.scheduler_address),
    ):
        on_cluster = [_median_seconds(job) for job in jobs]
    print_table(
        "Two threads, and two Dask workers on the same machine: wall time",
        ["batch", "threads, s", "cluster, s", "added, s"],
        [
            [name, f"{here:.3f}", f"{there:.3f}", f"{there - here:.3f}"]
            for name, here, there in zip(batches, on_threads, on_cluster, strict=True)
        ],
    )
