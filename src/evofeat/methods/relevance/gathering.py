"""Runs the tests and searches in turn, from the cheapest to those that build on the others."""

import numpy as np

from evofeat.methods.relevance.bins import N_BINS, bin_values
from evofeat.methods.relevance.interactions import InteractionSearch, JointTerm
from evofeat.methods.relevance.ledger import FORMULAS, MODEL, Ledger
from evofeat.methods.relevance.sampling import Sample
from evofeat.methods.relevance.screening import screen_pairs, screen_triples

_SHARES_OF_ROUNDS = (0.6, 0.25, 0.15)
_FORMULAS_PER_ROUND = 3
_FORMULA_STRATA = 4


def gather_evidence(ledger: Ledger, sample: Sample) -> list[JointTerm]:
    """Fill the ledger, and return the interactions met on the way.

    Formulas are built from relevant columns only. That keeps the search small on a wide table,
    and lets a formula serve as strata in a fair test of the other columns.
    """
    ledger.test_alone()
    screen_pairs(ledger)
    screen_triples(ledger)
    search = InteractionSearch(ledger, sample)
    for share in _SHARES_OF_ROUNDS:
        n_known = len(search.found)
        if not search.catch_up() or not len(ledger.doubtful_leaves()):
            return search.found
        ledger.test_within(search.model.strata(), 0.8 * MODEL * share, 0.2 * MODEL * share)
        new = sorted(search.found[n_known:], key=lambda term: -term.gain)[:_FORMULAS_PER_ROUND]
        for term in new:
            if not ledger.problem.control.expired:
                values = ledger.problem.table.values(term.formula)
                bins = bin_values(values[None], sample.rows)[0].astype(np.intp)
                ledger.test_within(bins * _FORMULA_STRATA // N_BINS, 0, FORMULAS * share / len(new))
    search.catch_up()
    return search.found
