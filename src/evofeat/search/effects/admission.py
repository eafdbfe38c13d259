"""The rules by which an effect enters the model."""

import heapq
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from evofeat.fitting.appraisal import Appraisal, Appraiser
from evofeat.fitting.posterior import Elimination
from evofeat.fitting.threads import shared
from evofeat.search.effects import tuning
from evofeat.search.effects.pruning import is_misjudged
from evofeat.search.effects.selection import Candidate, Selection
from evofeat.search.effects.variables import About, Quantity, columns_of, is_made, is_sum


class _Offer(NamedTuple):
    profit: float
    found: Appraisal
    earned: float
    """Its profit, but for the rent."""
    replaced: list[About]


def admit(selection: Selection, candidates: Sequence[Candidate]) -> int:
    """The best first, each judged again beside those before it. Returns how many."""
    appraiser, n_admitted = Appraiser(selection.fit), 0
    judge = partial(_judged, selection, appraiser)
    judged = enumerate(selection.control.in_time(shared(judge, candidates)))
    queue = [(-offer.profit, n, 0, offer) for n, offer in judged if offer]
    heapq.heapify(queue)
    for _ in selection.control.in_time(iter(lambda: bool(queue), False)):
        _, position, judged_at, offer = heapq.heappop(queue)
        candidate = candidates[position]
        if judged_at < n_admitted:
            if again := judge(candidate):
                heapq.heappush(queue, (-again.profit, position, n_admitted, again))
        elif not candidate.must_recur or _recurs(selection, appraiser, candidate.about, offer):
            selection.include([candidate], offer.found.variances)
            if offer.replaced:
                _replace(selection, offer.replaced)
            n_admitted += 1
            if queue:
                appraiser.follow()
    return n_admitted


def _replace(selection: Selection, abouts: list[About]) -> None:
    fit = selection.fit
    if not fit.outcome.loss.is_quadratic:
        own = np.concatenate(list(selection.members(abouts).values()))
        if is_misjudged(selection, Elimination(fit.posterior), abouts, own):
            return
    for about in abouts:
        if about in selection.prices.evidence:
            selection.waiting.append(Candidate(about, selection.effects[about], tuning.COPY_PRICE))
    selection.drop(abouts)


def _judged(selection: Selection, appraiser: Appraiser, candidate: Candidate) -> _Offer | None:
    about, piece = candidate.about, candidate.pieces[0]
    covered, rivals = [], selection.effects.get(about, [])[:1]
    if bool(rivals) != piece.is_break:
        # Its effect has come or gone since it was offered.
        return None
    if is_made(about) and not piece.is_break:
        covered = list(selection.within(columns_of(about)))
        rivals = [own for each in covered for own in selection.effects[each]]
    refund = sum(map(selection.prices.of, covered)) + tuning.BREVITY * max(len(covered) - 1, 0)
    found = appraiser.of(piece, rivals, refund)
    earned = found.gain - selection.prices.of(about, candidate.price)
    is_beside = not (piece.is_break or found.replaces)
    cancels = is_beside and any(_would_cancel(about, other) for other in selection.effects)
    if cancels or not (profit := earned - selection.rent * is_beside) > 0:
        selection.fit.forget((piece,))
        return None
    return _Offer(profit, found, earned, covered if found.replaces else [])


def _would_cancel(first: About, second: About) -> bool:
    """A quantity and another effect of the same columns would, as would a sum and a part of it."""
    ours, theirs = columns_of(first), columns_of(second)
    if ours == theirs:
        return is_made(first) or is_made(second)
    return (ours < theirs or theirs < ours) and is_sum(first) and is_sum(second)


def _recurs(selection: Selection, appraiser: Appraiser, about: About, offer: _Offer) -> bool:
    """Whether it would earn its price on other rows too."""
    [quantity], names = about, columns_of(about)
    rivals = list(map(columns_of, selection.within(names)))
    upsets = rivals and names not in rivals and len(names) <= tuning.MAX_SUM_COLUMNS
    if upsets and isinstance(quantity, Quantity) and quantity.is_share and not offer.found.replaces:
        return True
    spread, size = appraiser.resampled(offer.found)
    upheaval = tuning.UPHEAVAL * min(size, selection.fit.unexplained) if upsets else 0
    return offer.earned > tuning.RECURRENCE * spread + upheaval
