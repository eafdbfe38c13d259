"""A few of the relevant columns that still carry the signal, for ``drop_redundant``."""

import numpy as np

from evofeat.methods.base import FloatArray, IntArray
from evofeat.methods.relevance.bins import N_BINS, bin_values
from evofeat.methods.relevance.curves import Curves, orthonormal
from evofeat.methods.relevance.evidence import chi_squared_evidence, trend_evidence
from evofeat.methods.relevance.interactions import JointTerm
from evofeat.methods.relevance.ledger import Ledger
from evofeat.methods.relevance.sampling import Sample
from evofeat.methods.relevance.shapes import Shapes
from evofeat.methods.relevance.stand_ins import REDUNDANT, StandIns

MAX_CANDIDATES = 150
MAX_STEPS = 60

_N_WAVES = 2
_ENOUGH_EVIDENCE = -np.log(0.05)
_SMALLEST_SHARE = 0.005
"""Of the label's variance, with two classes. With more, each column explains less of it."""
_EXACT = 0.999

Candidate = tuple[frozenset[int], FloatArray]
"""Columns, and the shapes of their effect."""


def small_set(
    ledger: Ledger, sample: Sample, terms: list[JointTerm], best_first: IntArray
) -> list[int]:
    """Take columns while they add to those taken, then drop the ones that follow from others."""
    shapes = Shapes(ledger, sample)
    columns = best_first[:MAX_CANDIDATES].tolist()
    candidates = _candidates(ledger, sample, shapes, terms, columns)
    taken = _forward_selection(ledger, sample, shapes.label, candidates)
    ordered = [column for column in best_first.tolist() if column in taken] or columns[:1]

    stand_ins, kept = StandIns(ledger.problem, sample.rows), ordered[:1]
    for column in ordered[1:]:
        if ledger.problem.control.expired:
            break
        if not _is_needless(column, kept, stand_ins, sample):
            kept.append(column)
    return kept


def _candidates(
    ledger: Ledger, sample: Sample, shapes: Shapes, terms: list[JointTerm], columns: list[int]
) -> list[Candidate]:
    table, leaves = ledger.problem.table, ledger.relevant_leaves()

    def alone(leaf: int) -> FloatArray:
        values = table.values(table.leaves[leaf], sample.rows)
        return shapes.centred(Curves(values, _N_WAVES)(values))

    def together(team: tuple[int, ...], joint: FloatArray) -> Candidate:
        vectors = np.vstack([joint, *(alone(leaf)[0] for leaf in team)])
        return frozenset(table.leaf_columns[list(team)].tolist()), vectors

    candidates = [together(term.leaves, shapes.of_term(term)) for term in terms]
    is_relevant = ledger.is_relevant()[table.leaf_columns]
    for leaf in leaves[np.isin(table.leaf_columns[leaves], columns)][: 2 * MAX_CANDIDATES].tolist():
        if ledger.problem.control.expired:
            break
        candidates.append((frozenset([int(table.leaf_columns[leaf])]), alone(leaf)))
        partners = ledger.partners.get(leaf, ())
        if partners and is_relevant[list(partners)].all():
            candidates.append(together((leaf, *partners), shapes.given_partners(leaf)))
    return candidates


def _forward_selection(
    ledger: Ledger, sample: Sample, label: FloatArray, candidates: list[Candidate]
) -> set[int]:
    """Least squares, taking at each step the candidate with the most evidence a new column."""
    taken: set[int] = set()
    if not candidates:
        return taken
    blocks = [orthonormal(vectors) for _, vectors in candidates]
    owners = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
    vectors = np.vstack(blocks, dtype=np.float32)
    residuals = label.astype(np.float32)
    n_free, n_labels = sample.precisions.sum() - 1, len(label) - 1
    smallest_share = _SMALLEST_SHARE / np.sqrt(n_labels)
    for _ in range(MAX_STEPS):
        if ledger.problem.control.expired:
            break
        lengths = np.einsum("ij,ij->i", vectors, vectors)
        is_new = lengths > 1e-3
        gains = ((vectors @ residuals.T) ** 2).sum(axis=1) / np.where(is_new, lengths, np.inf)
        # A candidate's shapes may overlap by now, so only its best one counts.
        best = np.zeros(len(blocks))
        np.maximum.at(best, owners, gains)
        statistic = best / max(float((residuals**2).sum()), 1e-6) * max(n_free, 0) * n_labels
        evidence = chi_squared_evidence(statistic, n_labels) - np.log(len(blocks)) / 2
        n_new = np.array([len(columns - taken) for columns, _ in candidates])
        worth = np.where(best >= smallest_share, evidence / np.maximum(n_new, 0.5), 0)
        if worth[chosen := int(worth.argmax())] < _ENOUGH_EVIDENCE:
            break
        taken |= candidates[chosen][0]
        basis = orthonormal(vectors[(owners == chosen) & is_new].astype(float)).astype(np.float32)
        residuals -= residuals @ basis.T @ basis
        vectors -= vectors @ basis.T @ basis
        n_free -= len(basis)
    return taken


def _is_needless(column: int, kept: list[int], stand_ins: StandIns, sample: Sample) -> bool:
    """It follows from the kept columns, and what does not follow says nothing of the label.

    From several columns it must follow almost exactly: a rough blend of others still helps a
    model, such as a tree, that cannot blend them itself.
    """
    targets = stand_ins.standardised(column)
    if len(targets) > 1:
        return False
    nearest = max(kept, key=lambda other: np.abs(stand_ins.standardised(other) @ targets[0]).max())
    score, errors = stand_ins.predict(targets[0], [nearest], REDUNDANT)
    if score < REDUNDANT:
        score, errors = stand_ins.predict(targets[0], kept, _EXACT)
        if score < _EXACT:
            return False
    if score > 1 - 1e-9:
        return True
    n_classes = int(sample.y.max()) + 1
    cells = bin_values(errors[None])[0].astype(np.intp) * n_classes + sample.y
    table = np.bincount(cells, sample.precisions, N_BINS * n_classes).reshape(1, N_BINS, 1, -1)
    return bool(trend_evidence(table)[0] < 2 * _ENOUGH_EVIDENCE)
