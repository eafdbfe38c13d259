"""The rules by which an effect leaves the model."""

from collections.abc import Iterator

import numpy as np

from evofeat.arrays import IntArray
from evofeat.fitting.posterior import Elimination
from evofeat.search.effects import tuning
from evofeat.search.effects.selection import Selection
from evofeat.search.effects.variables import About, columns_of, is_made

_SMALL = 2.0


def prune(selection: Selection, most: int) -> None:
    """Drop the weakest while it does not earn its price, or while there are too many."""
    while dropped := list(_eliminated(selection, most)):
        selection.drop(dropped)
        selection.fit.refit(tuning.SETTLE)


def _eliminated(selection: Selection, most: int) -> Iterator[About]:
    """Backward elimination, under the present variances and until intercepts leave."""
    left, members = Elimination(selection.fit.posterior), selection.members(selection.effects)
    while gains := selection.gains_in(left, members):
        selection.prices.learn(gains)
        profits = {about: gain - selection.prices.of(about) for about, gain in gains.items()}
        ranked = sorted(profits, key=profits.__getitem__)
        is_over = len(gains) > most
        weak = (
            a for a in ranked if is_over or (profits[a] <= 0 and not _shares(selection, left, a))
        )
        sound = (
            a
            for a in weak
            if a in selection.wide or not is_misjudged(selection, left, [a], members[a])
        )
        if not (weakest := next(sound, ranked[0] if is_over else None)):
            selection.rent = max(profits[ranked[0]], 0) * (len(gains) == most)
            return
        selection.prices.paid.pop(weakest, None)
        yield weakest
        if weakest in selection.wide:
            return
        if len(own := members.pop(weakest)):
            left.hold(own)


def is_misjudged(
    selection: Selection, left: Elimination, abouts: list[About], own: IntArray
) -> bool:
    fit = selection.fit
    if fit.outcome.loss.is_quadratic or _size(selection, left, abouts) <= _SMALL:
        return False
    return fit.misjudges(left, own)


def _size(selection: Selection, left: Elimination, abouts: list[About]) -> float:
    """How much the loss would rise without them, if nothing else changed."""
    own = selection.fit.design.columns_of([piece for a in abouts for piece in selection.effects[a]])
    weights, gram = left.weights[:, own], selection.fit.gram[:, own[:, None], own]
    return float(np.einsum("ki,kij,kj", weights, gram, weights) / 2)


def _shares(selection: Selection, left: Elimination, about: About) -> bool:
    """Whether a column carries much that a like one could take over.

    Both stay, since chance would decide which of them did. A quantity of it is no such rival.
    """
    if selection.prices.evidence.get(about, 0.0) <= tuning.SHARED_PART:
        return False
    if any(is_made(each) and columns_of(about) < columns_of(each) for each in selection.effects):
        return False
    return _size(selection, left, [about]) > tuning.SHARED_PART + selection.prices.of(about)
