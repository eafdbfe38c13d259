"""A quick look at each leaf alone, which decides the leaves that a wide table keeps."""

from typing import Any

import numpy as np
from scipy import sparse

from evofeat.methods.base import FloatArray, IntArray
from evofeat.methods.stagewise.logistic import Labels
from evofeat.table import Table

_CELLS_PER_BLOCK = 2_000_000


def leaf_evidence(table: Table, rows: IntArray | None, labels: Labels) -> FloatArray:
    """For each leaf, the gain from a difference between the classes in its mean or its spread."""
    n_rows, n_leaves = len(labels.y), len(table.leaves)
    members = sparse.csr_array((labels.weights, (labels.y, np.arange(n_rows))))
    step = n_leaves if table.is_sparse else max(1, _CELLS_PER_BLOCK // n_rows)
    evidence = []
    for start in range(0, n_leaves, step):
        block = table.matrix(rows, np.arange(start, min(start + step, n_leaves)))
        block = block * (1 / np.maximum(_dense(abs(block).max(axis=0)), 1e-300))
        if not table.is_sparse:
            block -= block.mean(axis=0)
        evidence.append(np.maximum(_between(block, members), _between(abs(block), members)))
    return np.concatenate(evidence)


def _between(block: Any, members: sparse.csr_array) -> FloatArray:
    """Half the weight of the rows, times the share of each column's variance between classes."""
    totals, sums = members.sum(axis=1), members @ block
    overall = sums.sum(axis=0) ** 2 / totals.sum()
    between = (1 / totals) @ (sums * sums) - overall
    variation = members.sum(axis=0) @ (block * block) - overall
    varies = variation > 1e-9 * overall
    share = np.divide(between, variation, out=np.zeros_like(between), where=varies)
    return share.clip(0, 1) * totals.sum() / 2


def _dense(values: Any) -> FloatArray:
    return values.toarray() if sparse.issparse(values) else values
