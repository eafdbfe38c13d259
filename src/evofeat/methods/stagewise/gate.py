"""Whether there is anything to find.

The search itself pays a low price for each node, which suits real labels and would decorate random
ones. So it starts only once some formula has done better than chance allows.
"""

import numpy as np

from evofeat.methods.stagewise.candidates import Candidate
from evofeat.methods.stagewise.search import Search
from evofeat.methods.stagewise.stage import Stage

# Columns that matter only together give evolution no slope, so they take several rounds to meet.
_ROUNDS = 6
_SHORTLIST = 8


def convincing_term(search: Search, blank: Stage) -> Candidate | None:
    """A term that alone gains more than chance would, if evolution finds one."""
    for _ in range(_ROUNDS):
        if (term := _convincing_member(search, blank)) or search.control.expired:
            return term
        search.refill(blank, search.choices.strict_prices().per_node)
    return _convincing_member(search, blank)


def _convincing_member(search: Search, blank: Stage) -> Candidate | None:
    gains = search.gains(blank)
    worth = gains - search.choices.strict_prices().of_size(search.pool.sizes)
    for i in np.argsort(-worth, kind="stable")[:_SHORTLIST]:
        term = search.pool.members[i]
        needed = search.choices.chance(term.formula)
        # The score test is too hopeful about small classes, so a real fit has the last word.
        if gains[i] > needed / 2 and blank.fit.loss - blank.with_terms([term]).fit.loss > needed:
            return term
    return None
