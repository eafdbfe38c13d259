"""How long the user waits for a command, beside Python importing scikit-learn."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np

from benchmarks.speed.printing import print_table

MAIN_EXAMPLE = ["-m", "evofeat", "construct", "sample:breast-cancer"]
SELECTION = ["-m", "evofeat", "select", "sample:breast-cancer"]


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
        timings = {
            "`import sklearn.ensemble`": peer,
            "`evofeat --help`": seconds(["-m", "evofeat", "--help"], 9),
            "`evofeat construct`, first use": seconds(MAIN_EXAMPLE, 1),
            "`evofeat construct`, later": seconds(MAIN_EXAMPLE, 3),
            "`evofeat select`, first use after that": seconds(SELECTION, 1),
            "`evofeat select`, later": seconds(SELECTION, 3),
        }
    print_table(
        "Wall time on sample:breast-cancer, cross-validation included",
        ["command", "s", "ratio"],
        [[name, f"{value:.2f}", f"{value / peer:.2f}"] for name, value in timings.items()],
    )
