"""The engine beside pyoperon and gplearn, and beside the machine's limit."""

import time
from functools import partial

import numba
import numpy as np

from benchmarks.speed import problems, tools
from benchmarks.speed.printing import print_table
from evofeat.engine.matrix import aligned

SEEDS = range(5)
TOOLS = {
    "evofeat": tools.evofeat,
    "evofeat, no racing": partial(tools.evofeat, racing=False),
    "pyoperon": tools.pyoperon,
    "gplearn": tools.gplearn,
}
# The target of the race is pyoperon's final r², to the three decimals shown.
TOLERANCE = 0.0005
MOST_GENERATIONS = 500


def run(folder):
    limit = _additions_per_second()
    for problem in [problems.wdbc(folder), problems.noisy_law()]:
        tools.evofeat(problem, 0)
        tools.pyoperon(problem, 0, generations=1)
        outcomes = {name: [] for name in TOOLS}
        # The tools take turns, so that a slow spell of the machine falls on all of them.
        for seed in SEEDS:
            for name, tool in TOOLS.items():
                outcomes[name].append(tool(problem, seed))
        _report(problem, outcomes, limit)


def _median(outcomes, field):
    return float(np.median([getattr(outcome, field) for outcome in outcomes]))


def _report(problem, outcomes, limit):
    target = _median(outcomes["pyoperon"], "training_r2") - TOLERANCE
    reached = {
        "evofeat": _our_seconds_to(target, problem, racing=True),
        "evofeat, no racing": _our_seconds_to(target, problem, racing=False),
        "pyoperon": _pyoperon_seconds_to(target, problem, outcomes["pyoperon"]),
        "gplearn": np.median([_gplearn_seconds_to(target, o) for o in outcomes["gplearn"]]),
    }
    ours = _median(outcomes["evofeat"], "seconds")
    print_table(
        f"{problem.name}, {len(problem.X):,} × {problem.X.shape[1]}: medians of {len(SEEDS)} seeds",
        ["tool", "CPU s", "ratio", "training r²", "new r²", "mean size", "s to pyoperon's r²"],
        [
            [
                name,
                f"{_median(runs, 'seconds'):.3f}",
                f"{_median(runs, 'seconds') / ours:,.1f}",
                f"{_median(runs, 'training_r2'):.3f}",
                f"{_median(runs, 'new_r2'):.3f}",
                f"{_median(runs, 'mean_size'):.0f}",
                f"{reached[name]:.3f}" if np.isfinite(reached[name]) else "not reached",
            ]
            for name, runs in outcomes.items()
        ],
    )
    for name, runs in outcomes.items():
        print(f"{name}, training r² by seed:", *[f"{run.training_r2:.3f}" for run in runs])
    for name in ["evofeat", "evofeat, no racing"]:
        rate = np.median([run.details.operations / run.seconds for run in outcomes[name]])
        print(
            f"{name} executes {rate / 1e9:.1f} billion nodes × rows a second, "
            f"{rate / limit:.0%} of a plain loop's {limit / 1e9:.1f} billion additions."
        )


def _our_seconds_to(target, problem, racing):
    runs = [tools.evofeat(problem, seed, racing, MOST_GENERATIONS, target) for seed in SEEDS]
    return np.median([run.seconds if run.training_r2 >= target else np.inf for run in runs])


def _pyoperon_seconds_to(target, problem, outcomes):
    """pyoperon keeps no history, so its median run is repeated with ever fewer generations."""
    seed = np.argsort([outcome.training_r2 for outcome in outcomes])[len(outcomes) // 2]
    too_few, enough, seconds = 0, tools.GENERATIONS, outcomes[seed].seconds
    while enough - too_few > 3:
        generations = (too_few + enough) // 2
        outcome = tools.pyoperon(problem, SEEDS[seed], generations)
        if outcome.training_r2 >= target:
            enough, seconds = generations, outcome.seconds
        else:
            too_few = generations
    return seconds


def _gplearn_seconds_to(target, outcome):
    elapsed = np.cumsum(outcome.details["generation_time"])
    return min(elapsed[np.square(outcome.details["best_fitness"]) >= target], default=np.inf)


@numba.njit
def _add_repeatedly(a, b, out, repeats):
    for _ in range(repeats):
        for i in range(len(out)):
            out[i] = a[i] + b[i]


def _additions_per_second():
    """Of a compiled loop over float32 arrays that fit the L1 cache; the best of several tries."""
    arrays, repeats, seconds = aligned((3, 2048), np.float32), 100_000, []
    arrays[:] = 1
    for _ in range(6):
        started = time.process_time()
        _add_repeatedly(*arrays, repeats)
        seconds.append(time.process_time() - started)
    return arrays.shape[1] * repeats / min(seconds)
