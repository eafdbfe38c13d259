"""The models of the quality benchmark, and the score of one model on one fold.

Scores are kept on disk, one file to a model, so an interrupted benchmark resumes.
"""

import json
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, LabelEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import evofeat

OUTPUT = Path(__file__).parent / "output" / "quality"
N_FOLDS = 5


def then_logistic(*steps):
    return make_pipeline(*steps, StandardScaler(), LogisticRegression())


def gplearn_features(seed):
    from gplearn.genetic import SymbolicTransformer

    # An eighth of the default budget (1000 x 20), which would take an hour on the suite.
    symbolic = SymbolicTransformer(population_size=500, generations=5, random_state=seed)
    return then_logistic(make_union(FunctionTransformer(), symbolic))


MODELS = {
    "classifier": lambda seed: evofeat.FormulaClassifier(random_state=seed),
    "five formulas": lambda seed: evofeat.FormulaClassifier(max_formulas=5, random_state=seed),
    "ten formulas": lambda seed: evofeat.FormulaClassifier(max_formulas=10, random_state=seed),
    "features": lambda seed: then_logistic(evofeat.FormulaFeatures(random_state=seed)),
    "logistic": lambda seed: then_logistic(),
    "tree": lambda seed: DecisionTreeClassifier(max_depth=4, random_state=seed),
    "forest": lambda seed: RandomForestClassifier(random_state=seed),
    "boosting": lambda seed: HistGradientBoostingClassifier(random_state=seed),
    "gplearn": gplearn_features,
    "interval": lambda seed: then_logistic(
        evofeat.IntervalConstructor(keep_original=True, random_state=seed)
    ),
    "reducer": lambda seed: then_logistic(evofeat.IntervalReducer(random_state=seed)),
}


def formula_sizes(model) -> list[int] | None:
    """The nodes in each distinct formula of a fitted model, if it is made of formulas."""
    first = model[0] if isinstance(model, Pipeline) else model
    if hasattr(first, "formulas_"):
        return [formula.size for formula in set(first.formulas_)]
    if hasattr(first, "transformer_list"):
        return [program.length_ for program in first.transformer_list[-1][1]]
    return None


def folds(y, seed):
    return StratifiedKFold(N_FOLDS, shuffle=True, random_state=seed).split(y, y)


def score_fold(model, X: pd.DataFrame, y, train, test) -> dict:
    y = LabelEncoder().fit_transform(y)
    with warnings.catch_warnings(action="ignore"):
        start = time.process_time()
        model.fit(X.iloc[train], y[train])
        seconds = time.process_time() - start
        probabilities = model.predict_proba(X.iloc[test])
    sizes = formula_sizes(model)
    return {
        "accuracy": 100 * accuracy_score(y[test], probabilities.argmax(axis=1)),
        "log_loss": log_loss(y[test], probabilities, labels=np.unique(y)),
        "seconds": seconds,
        "nodes": None if sizes is None else sum(sizes),
        "longest": None if sizes is None else max(sizes, default=0),
    }


def cross_validate(name: str, build, datasets: dict, seeds) -> pd.DataFrame:
    """One row for each dataset, seed and fold, computing only those not yet on disk."""
    OUTPUT.mkdir(parents=True, exist_ok=True)
    path = OUTPUT / f"{name}.jsonl"
    lines = path.read_text().splitlines() if path.exists() else []
    known = {(row["dataset"], row["seed"], row["fold"]): row for row in map(json.loads, lines)}
    rows = []
    for seed in seeds:
        for dataset, (X, y) in datasets.items():
            for fold, (train, test) in enumerate(folds(y, seed)):
                row = known.get((dataset, seed, fold))
                if row is None:
                    scores = score_fold(build(N_FOLDS * seed + fold), X, y, train, test)
                    row = {"dataset": dataset, "seed": seed, "fold": fold, **scores}
                    with path.open("a") as file:
                        print(json.dumps(row), file=file)
                rows.append(row)
    return pd.DataFrame(rows).assign(model=name)
