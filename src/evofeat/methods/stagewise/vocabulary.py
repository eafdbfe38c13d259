"""The leaves that formulas are built from: the table's own, and thresholds on them."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from evofeat.engine import Matrix, Program
from evofeat.formula import Formula, apply, constant, evaluate, from_prefix, leaves, simplify
from evofeat.methods.base import FloatArray, IntArray
from evofeat.methods.stagewise.candidates import (
    REACH,
    Candidate,
    candidate,
    mean_and_spread,
    rounded,
)
from evofeat.methods.stagewise.logistic import Labels
from evofeat.methods.stagewise.options import Options
from evofeat.methods.stagewise.screening import leaf_evidence
from evofeat.methods.stagewise.variants import plainly_written
from evofeat.table import Table

MAX_LEAVES = 500
_MAX_THRESHOLDS = 420
# For the table's leaves, and again for the thresholds.
_MAX_CELLS = 3_000_000
_THRESHOLD_SIZE = 3
_SHARE_OF_THRESHOLDS = 0.3


class Vocabulary:
    """The engine's matrix for some rows, and the formula behind each of its columns.

    ``formulas`` starts with the table's ``leaves``, those with the most evidence first.
    ``origins`` gives, for each of the formulas, the leaf that it was made from.
    """

    def __init__(
        self, table: Table, rows: IntArray | None, labels: Labels, options: Options
    ) -> None:
        n_rows, evidence = len(labels.y), leaf_evidence(table, rows, labels)
        ranked = np.argsort(-evidence, kind="stable")[: min(MAX_LEAVES, _MAX_CELLS // n_rows)]
        block = table.matrix(rows, ranked)
        columns = np.ascontiguousarray((block.toarray() if sparse.issparse(block) else block).T)
        self.n_table_leaves = len(evidence)
        self.leaves = [table.leaves[leaf] for leaf in ranked]
        self._values = {
            read: values
            for leaf, values in zip(self.leaves, columns, strict=True)
            for read in leaves(leaf)
        }
        self._functions = options.functions

        self.formulas, origins = list(self.leaves), list(range(len(ranked)))
        room = min(_MAX_THRESHOLDS, _MAX_CELLS // n_rows) * (options.max_size >= _THRESHOLD_SIZE)
        for position, leaf in enumerate(self.leaves):
            if len(self.formulas) - len(self.leaves) >= room:
                break
            found = _thresholds(leaf, columns[position], options.functions)
            self.formulas += found
            origins += [position] * len(found)
        self.origins = np.array(origins)
        self.sizes = np.array([formula.size for formula in self.formulas])
        made = [self.values(formula) for formula in self.formulas[len(ranked) :]]
        every = np.vstack([columns, *made])
        self.matrix = Matrix(every.T)
        self._often_zero = (every == 0).mean(axis=1) > 0.02
        self.odds = np.full(len(self.formulas), _SHARE_OF_THRESHOLDS / max(len(made), 1))
        self.odds[: len(ranked)] = (1 - _SHARE_OF_THRESHOLDS) / len(ranked)

    def values(self, formula: Formula) -> FloatArray:
        return evaluate(formula, self._values.__getitem__)

    def candidate(self, program: Program, reach: float = REACH) -> Candidate | None:
        program = plainly_written(program, self._often_zero, self._functions)
        formula = simplify(from_prefix(program, self.formulas))
        return candidate(program, formula, self.values(formula), reach) if formula.columns else None


def _thresholds(leaf: Formula, values: FloatArray, functions: Sequence[str]) -> list[Formula]:
    """The leaf held below and above each cut, and measured from the middle one."""
    cuts = [constant(cut) for cut in _cuts(values)]
    found = [apply(name, leaf, cut) for cut in cuts for name in ("min", "max") if name in functions]
    if cuts and "sub" in functions and values.min() > 0:
        found.append(apply("sub", leaf, cuts[len(cuts) // 2]))
    return found


def _cuts(values: FloatArray) -> list[float]:
    """Round numbers near the quantiles, strictly inside the range. More rows get more of them."""
    _, spread = mean_and_spread(values)
    low, high = values.min(), values.max()
    inner = values[(values > low) & (values < high)]
    if not len(inner) or not spread > 0:
        return []
    n_cuts = 3 if len(values) < 2000 else 5 if len(values) < 10_000 else 9
    quantiles = np.quantile(inner, np.arange(1, n_cuts + 1) / (n_cuts + 1), method="nearest")
    spread = min(spread, quantiles[-1] - quantiles[0]) or spread
    return sorted({cut for q in quantiles if low < (cut := rounded(q, spread, 2)) < high})
