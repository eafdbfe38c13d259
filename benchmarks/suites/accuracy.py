"""Scores, sizes and CPU times on the real tables, beside the peers."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from benchmarks.suites.peers import PEERS
from benchmarks.suites.tables import estimator_for, score, split, timed_fit

N_TIMINGS = 3


def measured(folder: Path, name: str, seed: int, peers: Sequence[str]) -> dict[str, float]:
    rows = split(folder, name, seed)
    models = {peer: PEERS[peer](rows.X, rows.is_numeric) for peer in peers}
    models["evofeat"] = estimator_for(rows.is_numeric)
    seconds = {
        label: min(
            timed_fit(model, rows.X, rows.y)
            for _ in range(N_TIMINGS if label in ("evofeat", "LightGBM") else 1)
        )
        for label, model in models.items()
    }
    times = {
        f"{label} time / LightGBM's": seconds[label] / seconds["LightGBM"]
        for label in ("evofeat", "EBM")
        if {label, "LightGBM"} <= seconds.keys()
    }
    scores = {label: score(model, rows) for label, model in models.items()}
    return {**scores, "terms": len(models["evofeat"].formulas_), **times}


def table(folder: Path, names: Sequence[str], seed: int, peers: Sequence[str]) -> pd.DataFrame:
    found = pd.DataFrame([measured(folder, name, seed, peers) for name in names], names)
    return pd.concat([found, found.agg(["mean", "median"])])
