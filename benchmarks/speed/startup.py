"""How long the user waits for a command, beside Python importing scikit-learn."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np

from benchmarks.speed.printing import print_table

MAIN_EXAMPLE = "construct sample:credit --folds 0"
SELECTION = "select sample:breast-cancer"
# In this order, on a cache that starts empty.
COMMANDS = [
    ("--help", "", 9),
    (MAIN_EXAMPLE, ", first use", 1),
    (MAIN_EXAMPLE, "", 3),
    ("construct sample:credit", "", 1),
    (SELECTION, ", first use", 1),
    (SELECTION, "", 1),
]


def run(folder):
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}

        def seconds(arguments, repeats):
            times = []
            for _ in range(repeats):
                started = time.perf_counter()
                command = [sys.executable, *arguments]
                subprocess.run(command, env=environment, check=True, capture_output=True)
                times.append(time.perf_counter() - started)
            return np.median(times)

        peer = seconds(["-c", "import sklearn.ensemble"], 5)
        timings = {"`import sklearn.ensemble`": peer}
        for words, remark, repeats in COMMANDS:
            timings[f"`evofeat {words}`{remark}"] = seconds(
                ["-m", "evofeat", *words.split()], repeats
            )
    print_table(
        "Wall time",
        ["command", "s", "ratio"],
        [[name, f"{value:.2f}", f"{value / peer:.2f}"] for name, value in timings.items()],
    )
