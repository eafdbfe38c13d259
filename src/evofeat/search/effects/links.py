"""Whether a number's effects add up or multiply."""

from collections import deque
from dataclasses import replace

import numpy as np

from evofeat.fitting.losses import Gamma, Outcome, Poisson, Tweedie, log_link_for
from evofeat.search.effects import tuning
from evofeat.search.effects.search import Search
from evofeat.search.effects.selection import Selection
from evofeat.search.effects.variables import is_made

_COSTLIKE = 0.5
"""Costs are mostly 0, and mostly unexplained; a hinge at 0 is only the first."""
_WIDEST_LOG_OFFSET = 50.0


def with_given_loss(search: Search, sample: Outcome) -> Selection:
    """A smoothed loss is made sharper, and fitted anew, as the misses get smaller."""
    selection, is_complete = search.additive(sample), False
    while True:
        if sharper := sample.loss.sharpened(sample.y, sample.with_offset(selection.fit.scores)):
            sample = replace(sample, loss=sharper)
            selection, is_complete = search.additive(sample), False
        elif is_complete:
            return selection
        else:
            search.complete(selection)
            is_complete = True


def with_best_link(search: Search, sample: Outcome) -> Selection:
    """A log link must predict better from the columns, and not be the mere shadow of a product."""
    plain = search.additive(sample)
    logged, y = None, sample.y
    if y.min() >= 0 and (sample.offset is None or np.ptp(sample.offset) < _WIDEST_LOG_OFFSET):
        loss = log_link_for(y)
        if isinstance(loss, Tweedie) and min(np.mean(y == 0), _unexplained(plain)) > _COSTLIKE:
            return with_given_loss(search, replace(sample, loss=loss))
        # Whole numbers need not be counts, unless they come with the offset that counts have.
        logged = search.additive(
            replace(sample, loss=Poisson() if sample.offset is None else loss), plain
        )
    if not logged or _lead(logged, plain) <= tuning.LINK_SHARE + tuning.LINK_PRICE / len(y):
        search.complete(plain)
        return plain
    if sample.y.min() > 0 and _variance_power(logged) > 1.5:
        logged = search.additive(replace(sample, loss=Gamma()), logged)
    rounds = {each: search.rounds(each) for each in (plain, logged)}
    for each in rounds.values():
        next(each, None)
    is_explained = any(map(is_made, plain.effects)) and _lead(plain, logged) > 0
    best = plain if is_explained else logged
    deque(rounds[best], 0)
    return best


def _unexplained(selection: Selection) -> float:
    fit, outcome = selection.fit, selection.fit.outcome
    constant = outcome.errors(np.full_like(fit.scores, outcome.baseline[0]))
    return fit.loss * fit.dispersion / constant.losses.sum()


def _lead(first: Selection, second: Selection) -> float:
    return (_cost(second) - _cost(first)) / len(first.fit.outcome.y)


def _cost(selection: Selection) -> float:
    """As a description length, with the errors measured alike whatever the loss."""
    fit, outcome = selection.fit, selection.fit.outcome
    [means] = outcome.loss.means(outcome.with_offset(fit.scores))
    misses = (means - outcome.y) / np.ptp(outcome.y)
    mean_square = max(float(np.average(misses**2, weights=outcome.weights)), 1e-14)
    return len(misses) / 2 * float(np.log(mean_square)) + selection.complexity


def _variance_power(selection: Selection) -> float:
    """The power of the mean to which the noise's variance is proportional: 1 for counts."""
    outcome = selection.fit.outcome
    scores, y = outcome.with_offset(selection.fit.scores)[0], outcome.y
    log_sizes = np.log(np.abs(np.exp(scores) - y) + 1e-9 * y.min())
    return 2 * float(np.polyfit(scores, log_sizes, 1)[0]) if np.ptp(scores) > 1e-6 else 1.0
