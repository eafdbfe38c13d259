"""FormulaClassifier beside histogram gradient boosting on tables with categories and gaps.

    python -m benchmarks.real_tables DATA_FOLDER [--titanic FILE]

Both see the same folds and the same columns: those that evofeat does not set aside.
"""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.preprocessing import LabelEncoder
from threadpoolctl import threadpool_limits

from benchmarks.datasets import load
from benchmarks.quality import FINAL_SEEDS, show
from benchmarks.quality_folds import folds, score_fold
from evofeat import FormulaClassifier
from evofeat.table import Table

TABLES = ("credit-g", "hepatitis", "adult")
# One repeat of a table this long is already more precise than three of the others.
ROWS_FOR_ONE_REPEAT = 10_000


def for_boosting(X: pd.DataFrame) -> pd.DataFrame:
    """Text as categories, which boosting handles itself, as it does gaps."""
    X = X.loc[:, Table.learn(X).in_use]
    return X.astype(dict.fromkeys(X.select_dtypes(exclude=["number", "bool"]), "category"))


def compare(X: pd.DataFrame, y, seeds) -> dict:
    y, encoded, ours, theirs = LabelEncoder().fit_transform(y), for_boosting(X), [], []
    for seed in seeds[:1] if len(y) > ROWS_FOR_ONE_REPEAT else seeds:
        for train, test in folds(y, seed):
            ours.append(score_fold(FormulaClassifier(random_state=seed), X, y, train, test))
            boosting = HistGradientBoostingClassifier(random_state=seed)
            theirs.append(score_fold(boosting, encoded, y, train, test))
    formulas, trees = pd.DataFrame(ours), pd.DataFrame(theirs)
    return {
        "accuracy": formulas.accuracy.mean(),
        "boosting": trees.accuracy.mean(),
        "log loss": formulas.log_loss.mean(),
        "boosting's": trees.log_loss.mean(),
        "nodes": formulas.nodes.median(),
        "seconds": formulas.seconds.median(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--titanic", type=Path, help="a CSV file with the label in 'survived'")
    args = parser.parse_args()
    with threadpool_limits(1):
        rows = {name: compare(*load(args.folder, name), FINAL_SEEDS) for name in TABLES}
        rows["mean of the three"] = pd.DataFrame(rows).mean(axis=1).to_dict()
        if args.titanic:
            X = pd.read_csv(args.titanic)
            rows["titanic"] = compare(X.drop(columns="survived"), X["survived"], FINAL_SEEDS)
    show("Five-fold cross-validation", pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
