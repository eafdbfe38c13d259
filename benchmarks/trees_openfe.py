"""OpenFE's ten best features for one fold. ``benchmarks.trees`` runs this in OpenFE's environment.

    python trees_openfe.py FOLDER classification|regression

The folder holds ``train.parquet``, whose last column is the outcome, and ``test.parquet``. Both
are replaced by their new columns.
"""

import os
import sys
from pathlib import Path

import pandas as pd
from openfe import OpenFE, transform

N_FEATURES = 10


def cpu_seconds() -> float:
    """With those of the worker processes."""
    return sum(os.times()[:4])


def main(folder: str, task: str) -> None:
    os.chdir(folder)
    train, test = pd.read_parquet("train.parquet"), pd.read_parquet("test.parquet")
    outcome = train.pop(train.columns[-1]).to_frame()
    test.index += len(train)
    start = cpu_seconds()
    features = OpenFE().fit(train, outcome, task=task, n_jobs=1, verbose=False)
    Path("seconds").write_text(str(cpu_seconds() - start))
    widened = transform(train, test, features[:N_FEATURES], n_jobs=1)
    for name, frame in zip(("train", "test"), widened, strict=True):
        frame.iloc[:, train.shape[1] :].to_parquet(f"{name}.parquet")


if __name__ == "__main__":
    main(*sys.argv[1:])
