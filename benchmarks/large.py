"""A table of five times the memory that is allowed, from Python and from the commands.

    python -m benchmarks.large FOLDER [--rows N]

The folder is filled with Parquet files, unless it is there already. One class has 0.01% of the
rows, and the files are sorted by class, so nearly all have only one.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scipy.special import expit
from sklearn.metrics import average_precision_score

import evofeat

N_COLUMNS = 20
ROWS_PER_FILE = 200_000
# Gives the rare class 0.01% of the rows.
INTERCEPT = -13.43
FROM_PYTHON = """
import sys, dask.dataframe as dd, evofeat
table = dd.read_parquet(sys.argv[1])
model = evofeat.FormulaClassifier(random_state=0).fit(table.drop(columns="fraud"), table.fraud)
evofeat.save(model, sys.argv[2])
"""


def rows(seed: int, n_rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """With each row's true probability."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n_rows, N_COLUMNS - 2))).add_prefix("x")
    table["amount"], table["limit"] = rng.uniform(1, 100, n_rows), rng.uniform(50, 200, n_rows)
    score = INTERCEPT + 3 * table.amount / table.limit + 2 * np.maximum(table.x0, 0)
    chances = expit(score.to_numpy())
    return table.assign(fraud=rng.random(n_rows) < chances), chances


def write(folder: Path, n_rows: int) -> None:
    folder.mkdir(parents=True)
    rare, n_files = [], n_rows // ROWS_PER_FILE
    for number in range(n_files):
        table, _ = rows(number, ROWS_PER_FILE)
        rare.append(table[table.fraud])
        table[~table.fraud].to_parquet(
            folder / f"{number}.parquet", index=False, use_dictionary=False
        )
    pd.concat(rare).to_parquet(folder / f"{n_files}.parquet", index=False)
    print(f"Wrote {n_rows:,} rows, of which {sum(map(len, rare)):,} are fraud.")


def capped(words: list, cap: float) -> str:
    """Run Python, and kill it if it holds more than ``cap`` bytes."""
    start, peak = time.monotonic(), 0
    child = psutil.Popen([sys.executable, *map(str, words)], stdout=subprocess.DEVNULL)
    while child.poll() is None:
        peak = max(peak, child.memory_info().rss)
        if peak > cap:
            child.kill()
        time.sleep(0.02)
    if child.returncode:
        sys.exit(f"It failed, having used {peak / 1e6:,.0f} MB of {cap / 1e6:,.0f}.")
    return f"{time.monotonic() - start:.0f} s, {peak / 1e6:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=50_000_000)
    args = parser.parse_args()
    if not args.folder.exists():
        write(args.folder, args.rows)
    size = args.rows * N_COLUMNS * 8
    cap = max(size / 5, 1e9)
    print(f"The table is {size / 1e6:,.0f} MB, and the cap {cap / 1e6:,.0f}.")
    new, chances = rows(10**6, 2_000_000)
    truth = new.pop("fraud")
    print(f"Average precision of the true model: {average_precision_score(truth, chances):.3f}")
    with tempfile.TemporaryDirectory() as scratch:
        saved = Path(scratch, "model.json")
        routes = {
            "Python": ["-c", FROM_PYTHON, args.folder, saved],
            "construct": [
                *("-m", "evofeat", "construct", args.folder),
                *("--target", "fraud", "--folds", 0, "-o", saved),
            ],
        }
        for name, words in routes.items():
            cost, model = capped(words, cap), evofeat.load(saved)
            precision = average_precision_score(truth, model.decision_function(new))
            print(f"\n{name}: {cost}, average precision {precision:.3f}\n{model}", flush=True)


if __name__ == "__main__":
    main()
