"""Whether there is anything to find.

The search itself pays a low price for each node, which suits real labels and would decorate random
ones. So it starts only once some formula has done better than chance allows.
"""

import numpy as np

from evofeat.methods.stagewise.candidates import Candidate
from evofeat.methods.stagewise.search import Search
from evofeat.methods.stagewise.stage import Stage

# Over what chance allows. It sets the share of shuffled labels that pass, at about 3 in 100.
_MARGIN = 2.5
# Columns that matter only together give evolution no slope, so they take several rounds to meet.
_ROUNDS = 6
_SHORTLIST = 8


def first_term(search: Search, stage: Stage) -> Candidate | None:
    """A term that improves the model by more than chance would, if evolution finds one."""
    for _ in range(_ROUNDS):
        if (term := _convincing(search, stage)) or search.control.expired:
            return term
        search.refill(stage, price=(search.prices.per_leaf + 1) / 2)
    return _convincing(search, stage)


def _convincing(search: Search, stage: Stage) -> Candidate | None:
    pool, gains = search.pool, search.gains(stage)
    # Each class past the second is one more weight with which to fit the noise.
    margin = _MARGIN + stage.labels.n_classes - 2
    worth = gains - pool.sizes * (search.prices.per_leaf + 1) / 2
    for i in np.argsort(-worth, kind="stable")[:_SHORTLIST]:
        term = pool.members[i]
        needed = search.prices.chance(term.formula) + margin
        if gains[i] > needed / 2 and stage.fit.loss - stage.with_terms([term]).fit.loss > needed:
            return term
    return None
