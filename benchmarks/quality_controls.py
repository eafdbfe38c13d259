"""Whether the formula estimators find a law that is there, and nothing where there is nothing."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.datasets import load
from evofeat import Formula, FormulaClassifier, FormulaFeatures

LAWS = ("x1 * x2 - x3 * x4", "x1^2 + x2^2", "weight / height^2")
UNIFORM_RANGES = {"weight": (50, 120), "height": (1.5, 2)}
LAW_ROWS = 2000
NOISE_COLUMNS = 20
SHUFFLED = ("wdbc", "sonar", "vehicle")


def law_table(text: str, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Training rows followed by as many new ones, split at the training median of the law."""
    rng, law, n_rows = np.random.default_rng(seed), Formula.parse(text), 2 * LAW_ROWS
    names = [*law.columns, *(f"noise{i}" for i in range(NOISE_COLUMNS))]
    X = pd.DataFrame(
        {
            name: rng.uniform(*UNIFORM_RANGES[name], n_rows)
            if name in UNIFORM_RANGES
            else rng.normal(size=n_rows)
            for name in rng.permutation(names).tolist()
        }
    )
    values = law(X)
    return X, values > np.median(values[:LAW_ROWS])


def laws(seeds: range) -> pd.DataFrame:
    rows = []
    for text in LAWS:
        for seed in seeds:
            X, y = law_table(text, seed)
            model = FormulaClassifier(random_state=seed).fit(X[:LAW_ROWS], y[:LAW_ROWS])
            accuracy = model.score(X[LAW_ROWS:], y[LAW_ROWS:])
            is_clean = not any("noise" in str(formula) for formula in model.formulas_)
            rows.append((text, accuracy, is_clean and accuracy >= 0.97, len(model.formulas_) == 1))
    found = pd.DataFrame(rows, columns=["law", "accuracy", "passed", "single"])
    return found.groupby("law", sort=False).agg(
        **{
            "seeds": ("passed", "size"),
            "0.97 or more, no noise column": ("passed", "sum"),
            "one formula": ("single", "sum"),
            "lowest accuracy": ("accuracy", "min"),
        }
    )


def balance_scale_laws(folder: Path, seeds: range) -> pd.Series:
    """How often each list of formulas is the model of Balance Scale."""
    X, y = load(folder, "balance-scale")
    models = (FormulaClassifier(random_state=seed).fit(X, y) for seed in seeds)
    return pd.Series(["; ".join(map(str, model.formulas_)) for model in models]).value_counts()


def shuffled_labels(folder: Path, seeds: range) -> pd.DataFrame:
    """In how many shuffles a formula is built."""
    counts = {}
    for name in SHUFFLED:
        X, y = load(folder, name)
        shuffles = [np.random.default_rng(seed).permutation(y) for seed in seeds]
        with warnings.catch_warnings(action="ignore"):
            counts[name] = {
                estimator.__name__: sum(
                    bool(estimator(random_state=seed).fit(X, labels).formulas_)
                    for seed, labels in zip(seeds, shuffles, strict=True)
                )
                for estimator in (FormulaClassifier, FormulaFeatures)
            }
    return pd.DataFrame(counts).T.assign(shuffles=len(seeds))
