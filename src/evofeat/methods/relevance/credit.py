"""Shares out the label's variance among the relevant columns, which ranks them.

Each of many short boosting runs fits the label by least squares, one leaf or formula a step,
choosing from a random few. Columns that stand in for each other therefore share their credit,
while one that says something of its own keeps it all.
"""

import numpy as np

from evofeat.engine import Control
from evofeat.methods.base import FloatArray
from evofeat.methods.relevance.interactions import JointTerm
from evofeat.methods.relevance.ledger import Ledger
from evofeat.methods.relevance.shapes import N_DEGREES, Shapes

MAX_LEAVES = 600

_N_RUNS, _N_STEPS = 100, 60
_MAX_LABEL_RANK = 24
# The part of each shape's fit that a step takes: less for higher degrees, which fit noise more
# often. The last shape is a leaf's joint effect, or a formula's.
_RATES = np.array([0.5, 0.25, 0.15, 0.5], np.float32)
_TIE_BREAK = 1e-4


def score_columns(ledger: Ledger, shapes: Shapes, terms: list[JointTerm]) -> FloatArray:
    """Each column's credit, plus a trace of its evidence that orders the columns with none."""
    problem = ledger.problem
    evidence = np.logaddexp(0, ledger.column_evidence())
    scores = _TIE_BREAK * evidence / max(evidence.max(), 1)
    leaves = ledger.relevant_leaves()[:MAX_LEAVES]
    if not len(leaves) or problem.control.expired:
        return scores
    vectors = np.zeros((len(leaves) + len(terms), len(_RATES), shapes.label.shape[1]), np.float32)
    vectors[: len(leaves), :N_DEGREES] = shapes.alone(leaves)
    for place, leaf in enumerate(leaves.tolist()):
        if leaf in ledger.partners and not problem.control.expired:
            own, joint = vectors[place, :N_DEGREES], shapes.given_partners(leaf)
            vectors[place, -1] = joint - own @ joint @ own
    for place, term in enumerate(terms, len(leaves)):
        vectors[place, -1] = shapes.of_term(term)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=2, keepdims=True), 1e-3)

    credit = _boost(vectors, shapes.label, problem.rng, problem.control)
    columns = problem.table.leaf_columns
    np.add.at(scores, columns[leaves], credit[: len(leaves)])
    for term, own in zip(terms, credit[len(leaves) :], strict=True):
        np.add.at(scores, columns[list(term.leaves)], own / len(term.leaves))
    return scores


def _boost(
    vectors: np.ndarray, label: FloatArray, rng: np.random.Generator, control: Control
) -> FloatArray:
    """The mean variance that each candidate (a few orthonormal vectors) takes out in a run."""
    n_candidates, n_shapes, n_rows = vectors.shape
    flat = vectors.reshape(-1, n_rows)
    left, spreads, _ = np.linalg.svd(flat @ label.T.astype(np.float32), full_matrices=False)
    rank = min(len(label) - 1, _MAX_LABEL_RANK)
    # The runs never touch the rows: they track how each vector covaries with their residuals.
    slopes = np.tile((left * spreads)[:, :rank], (_N_RUNS, 1, 1))
    by_candidate = slopes.reshape(_N_RUNS, n_candidates, n_shapes, -1)
    overlaps = np.zeros((n_candidates, n_shapes, len(flat)), np.float32)
    is_known = np.zeros(n_candidates, bool)

    runs, credit = np.arange(_N_RUNS), np.zeros(n_candidates)
    n_offered = int(np.ceil(min(2 * np.sqrt(n_candidates), n_candidates / 2)))
    for _ in range(_N_STEPS):
        if control.expired:
            break
        offered = rng.integers(n_candidates, size=(_N_RUNS, n_offered))
        gains = (by_candidate[runs[:, None], offered] ** 2).sum(axis=3) @ (_RATES * (2 - _RATES))
        chosen = offered[runs, gains.argmax(axis=1)]
        credit += np.bincount(chosen, gains.max(axis=1), n_candidates)
        new = np.unique(chosen[~is_known[chosen]])
        overlaps[new] = (vectors[new].reshape(-1, n_rows) @ flat.T).reshape(-1, *overlaps.shape[1:])
        is_known[new] = True
        slopes -= overlaps[chosen].mT @ (_RATES[:, None] * by_candidate[runs, chosen])
    return credit / _N_RUNS
