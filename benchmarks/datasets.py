"""The datasets that the benchmarks share.

A data folder holds ``NAME.csv`` or ``NAME.csv.gz`` with one header row and the label in the
column ``class``.
"""

from pathlib import Path

import numpy as np
import pandas as pd

SUITE = (
    "balance-scale",
    "glass",
    "iris",
    "liver-disorders",
    "pima-diabetes",
    "new-thyroid",
    "wine",
    "wbc-original",
    "ionosphere",
    "sonar",
    "waveform",
    "wdbc",
    "vehicle",
    "segment",
    "spambase",
    "magic",
)
SUITE_ROWS = 3000


def load(folder: Path | str, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Every row of a dataset, in the file's order: the columns and the labels."""
    paths = sorted(Path(folder).glob(f"{name}.csv*"))
    if not paths:
        raise SystemExit(f"There is no {name}.csv or {name}.csv.gz in {folder}.")
    frame = pd.read_csv(paths[0])
    return frame.drop(columns="class"), frame["class"].to_numpy()


def load_for_suite(folder: Path | str, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """The complete rows of a dataset, or a fixed sample of ``SUITE_ROWS`` of them."""
    X, y = load(folder, name)
    rows = np.flatnonzero(X.notna().all(axis=1))
    if len(rows) > SUITE_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(rows, SUITE_ROWS, replace=False))
    return X.iloc[rows].reset_index(drop=True), y[rows]
