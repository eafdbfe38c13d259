"""FormulaClassifier beside histogram gradient boosting on a million rows of fifty columns.

    python -m benchmarks.tall [--rows N] [--threads N] [--sections time sample rare]

The label is a noisy law of four columns. Memory is the most that a fit has allocated at once.
"""

import argparse
import time
import tracemalloc

import numpy as np
import pandas as pd
from scipy.special import ndtr
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score, log_loss, roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.quality import show
from evofeat import FormulaClassifier

N_COLUMNS = 50
NEW_ROWS = 200_000
SAMPLE_ROWS = 20_000
RARE_SHARE = 0.001
NOISE = 0.5
SECTIONS = ("time", "sample", "rare")


def tall_table(n_rows: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns, the law's value, and that value with noise."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, N_COLUMNS))
    law = X[:, 0] * X[:, 1] + X[:, 2] / (1 + X[:, 3] ** 2)
    return X, law, law + NOISE * rng.standard_normal(n_rows)


def expected_accuracy(predicted: np.ndarray, law: np.ndarray) -> float:
    """Over all draws of the noise, which in any one draw hides a difference of a hundredth."""
    return 100 * ndtr(np.where(predicted, law, -law) / NOISE).mean()


def measured(model, X, y, new_X, new_y, new_law) -> dict:
    started, cpu_started = time.perf_counter(), time.process_time()
    model.fit(X, y)
    return {
        "seconds": time.perf_counter() - started,
        "CPU seconds": time.process_time() - cpu_started,
        "accuracy": 100 * model.score(new_X, new_y),
        "expected accuracy": expected_accuracy(model.predict(new_X), new_law),
        "log loss": log_loss(new_y, model.predict_proba(new_X)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", help="not used: the table is generated")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    args = parser.parse_args()
    X, _, noisy = tall_table(args.rows, 0)
    new_X, new_law, new_noisy = tall_table(NEW_ROWS, 1)
    y, new_y = noisy > 0, new_noisy > 0
    new = new_X, new_y, new_law
    model = FormulaClassifier(n_jobs=args.threads, random_state=0)
    model.fit(X[:1000], y[:1000])

    rows = {}
    if "time" in args.sections:
        with threadpool_limits(args.threads):
            boosting = HistGradientBoostingClassifier(random_state=0)
            rows["boosting"] = measured(boosting, X, y, *new)
        rows["formulas"] = measured(model, X, y, *new)
        print(*model.formulas_, sep="\n")
        print(
            f"Time: {rows['formulas']['seconds'] / rows['boosting']['seconds']:.2f} of boosting's"
        )
    if "sample" in args.sections:
        first = slice(SAMPLE_ROWS)
        rows[f"formulas, {SAMPLE_ROWS:,} rows"] = measured(model, X[first], y[first], *new)
    if rows:
        rows["the law itself"] = {
            "accuracy": 100 * np.mean((new_law > 0) == new_y),
            "expected accuracy": expected_accuracy(new_law > 0, new_law),
        }
        show(f"On {NEW_ROWS:,} new rows", pd.DataFrame(rows).T)

    if "rare" in args.sections:
        cut = np.quantile(noisy, 1 - RARE_SHARE)
        tracemalloc.start()
        model.fit(X, noisy > cut)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        scores = {"formulas": model.decision_function(new_X), "the law": new_law}
        metrics = {"ROC AUC": roc_auc_score, "average precision": average_precision_score}
        table = {
            name: {who: metric(new_noisy > cut, score) for who, score in scores.items()}
            for name, metric in metrics.items()
        }
        show(f"A class of {RARE_SHARE:.1%}", pd.DataFrame(table))
        print(*model.formulas_, sep="\n")
        print(f"Memory added: {peak / X.nbytes:.2f} of the table's size")


if __name__ == "__main__":
    main()
