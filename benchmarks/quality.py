"""Accuracy, log loss, size and time of the formula estimators and their peers on the suite.

    python -m benchmarks.quality DATA_FOLDER [--sections suite laws shuffled time] [--models ...]

Scores are kept under benchmarks/output/quality, so an interrupted run resumes. Delete a model's
file there to measure it again.
"""

import argparse
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import quality_controls
from benchmarks.datasets import SUITE, load_for_suite
from benchmarks.quality_folds import MODELS, cross_validate, folds, score_fold

# The defaults were tuned on fold seeds 100 to 102.
FINAL_SEEDS = (0, 1, 2)
SECTIONS = ("suite", "laws", "shuffled", "time")


def show(title: str, table: pd.DataFrame | pd.Series) -> None:
    print(f"\n{title}\n\n{table.to_string(float_format='{:.6g}'.format)}", flush=True)


def summary(scores: pd.DataFrame) -> pd.DataFrame:
    by_model = scores.groupby("model", sort=False)
    others = scores[scores.dataset != "balance-scale"].groupby("model", sort=False)
    return pd.DataFrame(
        {
            "accuracy": by_model.accuracy.mean(),
            "without balance-scale": others.accuracy.mean(),
            "log loss": by_model.log_loss.mean(),
            "median nodes": by_model.nodes.median(),
            "longest formula": by_model.longest.max(),
            "median seconds": by_model.seconds.median(),
        }
    )


def suite(datasets: dict, models: list[str], repeats: int) -> None:
    seeds = FINAL_SEEDS[:repeats]
    scores = pd.concat([cross_validate(name, MODELS[name], datasets, seeds) for name in models])
    scores = scores.astype({"nodes": float, "longest": float})
    show("Means over the suite", summary(scores))
    for measure, statistic in [("accuracy", "mean"), ("log_loss", "mean"), ("nodes", "median")]:
        table = scores.pivot_table(measure, "dataset", "model", statistic, sort=False)
        show(f"{statistic.capitalize()} {measure.replace('_', ' ')}", table)


def fit_times(datasets: dict) -> None:
    """One fold of each dataset, never from the stored scores."""
    seconds = {}
    for name in ("classifier", "features", "forest"):
        X, y = datasets["iris"]
        MODELS[name](0).fit(X, y)
        seconds[name] = {
            dataset: score_fold(MODELS[name](0), X, y, *next(folds(y, 0)))["seconds"]
            for dataset, (X, y) in datasets.items()
        }
    table = pd.DataFrame(seconds)
    show("CPU seconds for one fit", table)
    show("Median, as a multiple of the forest's", table.median() / table.forest.median())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--models", nargs="+", choices=list(MODELS), default=list(MODELS))
    parser.add_argument("--repeats", type=int, choices=(1, 2, 3), default=len(FINAL_SEEDS))
    args = parser.parse_args()
    datasets = {name: load_for_suite(args.folder, name) for name in SUITE}
    with threadpool_limits(1):
        if "suite" in args.sections:
            suite(datasets, args.models, args.repeats)
        if "laws" in args.sections:
            show("Laws among noise columns", quality_controls.laws(range(10)))
            show("Balance Scale", quality_controls.balance_scale_laws(args.folder, range(10)))
        if "shuffled" in args.sections:
            counts = quality_controls.shuffled_labels(args.folder, range(100))
            show("Shuffles in which a formula was built", counts)
        if "time" in args.sections:
            fit_times(datasets)


if __name__ == "__main__":
    main()
