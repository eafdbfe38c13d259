"""The leaves that formulas are built from: the table's own, and thresholds on them."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from evofeat.engine import Matrix, Program
from evofeat.formula import Formula, apply, constant, evaluate, from_prefix, leaves, simplify
from evofeat.methods.base import FloatArray, IntArray
from evofeat.methods.stagewise.candidates import Candidate, candidate, mean_and_spread, rounded
from evofeat.methods.stagewise.logistic import Labels
from evofeat.methods.stagewise.tuning import T
from evofeat.table import Table

MAX_LEAVES = 500
MAX_THRESHOLDED = 60
_MAX_CELLS = 2_000_000


class Vocabulary:
    """The engine's matrix for some rows, and the formula behind each of its columns."""

    def __init__(
        self,
        table: Table,
        rows: IntArray | None,
        labels: Labels,
        functions: Sequence[str],
        max_size: int,
    ) -> None:
        n_rows = self._n_rows = len(labels.y)
        evidence = _evidence(table, rows, labels)
        ranked = np.argsort(-evidence, kind="stable")[: min(MAX_LEAVES, _MAX_CELLS // n_rows)]
        block = table.matrix(rows, ranked)
        columns = np.ascontiguousarray((block.toarray() if sparse.issparse(block) else block).T)
        self.formulas = [table.leaves[leaf] for leaf in ranked]
        self.leaves = list(self.formulas)
        self.n_plain = len(ranked)
        self.evidence = np.maximum(evidence[ranked] - labels.n_classes, 0)
        self.n_table_leaves = len(evidence)
        self._values = {
            leaf: values
            for f, values in zip(self.formulas, columns, strict=True)
            for leaf in leaves(f)
        }
        origins = list(range(self.n_plain))
        for position in range(min(self.n_plain, MAX_THRESHOLDED, _MAX_CELLS // (6 * n_rows))):
            found = thresholds(self.formulas[position], columns[position], functions)
            found = [formula for formula in found if formula.size <= max_size]
            self.formulas += found
            origins += [position] * len(found)
        self.origins = np.array(origins)
        self.sizes = np.array([formula.size for formula in self.formulas])
        self.matrix = Matrix(np.array([self.values(formula) for formula in self.formulas]).T)
        odds = (1 + self.evidence[self.origins]) ** T.odds_power
        derived = np.arange(len(odds)) >= self.n_plain
        if derived.any():
            odds[derived] *= (
                T.derived_share / (1 - T.derived_share) * odds[~derived].sum() / odds[derived].sum()
            )
        self.odds = odds

    def values(self, formula: Formula) -> FloatArray:
        if not formula.columns:
            return np.zeros(self._n_rows)
        return evaluate(formula, self._values.__getitem__)

    def candidate(self, program: Program, reach: float | None = None) -> Candidate | None:
        formula = simplify(from_prefix(program, self.formulas))
        if not formula.columns:
            return None
        return candidate(program, formula, self.values(formula), reach)


def cuts(values: FloatArray) -> list[float]:
    """Round numbers near the quantiles, strictly inside the range."""
    _, spread = mean_and_spread(values)
    low, high = values.min(), values.max()
    inner = values[(values > low) & (values < high)]
    if not len(inner) or not spread > 0:
        return []
    quantiles = np.quantile(inner, T.quantiles, method="nearest")
    spread = min(spread, quantiles[-1] - quantiles[0]) or spread
    return sorted({cut for q in quantiles if low < (cut := rounded(q, spread, 2)) < high})


def thresholds(leaf: Formula, values: FloatArray, functions: Sequence[str]) -> list[Formula]:
    found = []
    for cut in cuts(values):
        c = constant(cut)
        for kind in T.leaf_kinds:
            if kind in ("min", "max", "sub") and kind in functions:
                found.append(apply(kind, leaf, c))
            elif kind == "abs":
                found.append(apply("abs", apply("sub", leaf, c)))
            elif kind == "hinge":
                found.append(apply("max", apply("sub", leaf, c), constant(0)))
                found.append(apply("max", apply("sub", c, leaf), constant(0)))
    return found


def _evidence(table: Table, rows: IntArray | None, labels: Labels) -> FloatArray:
    """For each leaf, the gain of a difference between the classes in its mean or its spread."""
    n_rows, n_leaves = len(labels.y), len(table.leaves)
    members = sparse.csr_array((labels.weights, (labels.y, np.arange(n_rows))))
    step = n_leaves if table.is_sparse else max(1, _MAX_CELLS // n_rows)
    evidence = []
    for start in range(0, n_leaves, step):
        block = table.matrix(rows, np.arange(start, min(start + step, n_leaves)))
        peaks = abs(block).max(axis=0)
        peaks = np.maximum(peaks.toarray() if table.is_sparse else peaks, 1e-300)
        block = block * (1 / peaks)
        if not table.is_sparse:
            block -= block.mean(axis=0)
        evidence.append(np.maximum(_between(block, members), _between(abs(block), members)))
    return np.concatenate(evidence)


def _between(block: FloatArray, members: sparse.csr_array) -> FloatArray:
    """Half the weight of the rows, times the share of each column's variance between classes."""
    totals = members.sum(axis=1)
    sums, squares = members @ block, members @ (block * block)
    sums = sums.toarray() if sparse.issparse(sums) else sums
    overall = sums.sum(axis=0) ** 2 / totals.sum()
    between = (sums**2 / totals[:, None]).sum(axis=0) - overall
    variation = squares.sum(axis=0) - overall
    share = np.divide(
        between, variation, out=np.zeros_like(between), where=variation > 1e-9 * overall
    )
    return share.clip(0, 1) * totals.sum() / 2
