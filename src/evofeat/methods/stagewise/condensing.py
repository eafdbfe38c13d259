"""Looks for a much shorter model that explains the rows just as well.

When the truth is one or two formulas plus noise, a model grown term by term approaches it with a
dozen. Here the terms must pay the strict price, and groups of them are replaced by single formulas.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np

from evofeat.methods.stagewise.candidates import Candidate
from evofeat.methods.stagewise.prices import Prices
from evofeat.methods.stagewise.search import Search, cost, prune
from evofeat.methods.stagewise.stage import Stage, score_tests

# A ridge would reward spreading one strong signal over several terms.
_SLIGHT_RIDGE = 1e-3
# With less to go on, the many shrunken terms predict better than the few that stand out.
_ROWS_PER_NODE = 30
_FEWEST_NODES = 5
_MOST_TERMS = 12
_LUCK_PER_WEIGHT = 1.5
_MOST_LOSS_RATIO = 1.5
_ANCHORS = 4
_ATTEMPTS = 20
_SMALLEST_STEP = 0.1


def condensed(search: Search, stage: Stage) -> Stage:
    """The short model if there is one, and otherwise ``stage``."""
    max_nodes = stage.labels.n_informative // _ROWS_PER_NODE
    if max_nodes < _FEWEST_NODES or search.control.expired:
        return stage
    strict = search.choices.strict_prices()
    full = stage.with_terms(stage.terms, _SLIGHT_RIDGE)
    short = prune(full, strict)
    if not 0 < len(short.terms) <= _MOST_TERMS:
        return stage
    tried: set[frozenset[Candidate]] = set()
    while len(tried) < _ATTEMPTS and not search.control.expired:
        group = next((group for group in _groups(short) if frozenset(group) not in tried), None)
        if group is None:
            break
        tried.add(frozenset(group))
        rival = _replaced(search, short, group, strict)
        if cost(rival, strict) < cost(short, strict) - _SMALLEST_STEP:
            short = rival

    # What the dropped terms would have gained had they been noise that just paid its way.
    luck = Prices(search.prices(stage).per_node, _LUCK_PER_WEIGHT * (stage.labels.n_classes - 1))
    fits_as_well = cost(short, luck) <= cost(full, luck)
    # Near a perfect fit there is less than that to gain.
    fits_as_well &= short.fit.loss <= _MOST_LOSS_RATIO * full.fit.loss
    is_short = 0 < sum(term.formula.size for term in short.terms) <= max_nodes
    return short if fits_as_well and is_short else stage


def _groups(stage: Stage) -> list[list[Candidate]]:
    """Terms that one formula might replace: those on the columns of a strong term or of two."""
    terms = stage.strongest()
    groups = [[term] for term in terms[:_ANCHORS]]
    for a, b in combinations_with_replacement(terms[:_ANCHORS], 2):
        columns = {*a.formula.columns, *b.formula.columns}
        groups.append([term for term in terms if columns.issuperset(term.formula.columns)])
        groups.append([term for term in terms if columns.intersection(term.formula.columns)])
    groups = [group for group in groups if sum(term.formula.size for term in group) > 1]
    return sorted(groups, key=len, reverse=True)


def _replaced(search: Search, stage: Stage, group: Sequence[Candidate], prices: Prices) -> Stage:
    """The best model found with one new formula in the group's place."""
    # Here the aim is one exact shape, which takes a wider search than the next small gain does.
    options = search.options._replace(population_size=3 * search.options.population_size)
    evolution = replace(search.evolution, options=options)
    rest = [term for term in stage.terms if term not in group]
    targets = stage.residuals_without(group)
    programs = evolution.best(
        [target.abridged(stage.n_free) for target in targets],
        price=prices.per_node,
        ridge=_SLIGHT_RIDGE,
        reach=np.inf,
        seeds=evolution.merged(group[:_ANCHORS]),
        leaves=evolution.leaves_of(group),
    )
    found = filter(None, (search.vocabulary.candidate(program, np.inf) for program in programs))
    terms = [term for term in found if search.pool.allows(term)]
    if not terms:
        return stage
    gains = score_tests(np.array([term.z for term in terms]), targets, np.array(_SLIGHT_RIDGE))
    best = terms[np.argmax(gains - [prices.of([term.formula]) for term in terms])]
    # The first rival lets the other terms become plainer; the second keeps what is not covered.
    rivals = [[*rest, best, *_unused_leaves(search, stage)], [*stage.terms, best]]
    pruned = [prune(stage.with_terms(terms), prices) for terms in rivals]
    allowed = [rival for rival in pruned if len(rival.terms) <= search.options.max_formulas]
    return min(allowed, key=lambda rival: cost(rival, prices), default=stage)


def _unused_leaves(search: Search, stage: Stage) -> list[Candidate]:
    """The leaves that are inside the strong terms but are not terms themselves."""
    taken = {term.formula for term in stage.terms}
    leaves = search.evolution.leaves_of(stage.strongest()[:_ANCHORS])
    found = filter(None, (search.vocabulary.candidate((leaf,), np.inf) for leaf in leaves))
    return [leaf for leaf in found if leaf.formula not in taken and search.pool.allows(leaf)]
