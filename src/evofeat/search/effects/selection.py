"""The effects that are in the model so far, and the evidence for them."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from evofeat.arrays import FloatArray, IntArray
from evofeat.engine import Control
from evofeat.fitting.additive import AdditiveFit
from evofeat.fitting.design import Block
from evofeat.fitting.intercepts import RandomIntercepts
from evofeat.fitting.losses import Outcome
from evofeat.fitting.posterior import Elimination
from evofeat.fitting.priors import first_variances
from evofeat.search.effects import tuning
from evofeat.search.effects.bases import Piece
from evofeat.search.effects.prices import Prices
from evofeat.search.effects.variables import About, columns_of


class Candidate(NamedTuple):
    about: About
    pieces: list[Piece]
    """The first is the one that is appraised."""
    price: float = 0.0
    must_recur: bool = False


class Selection:
    """``fit`` holds the pieces of ``given`` and ``effects``, and the intercepts of ``wide``."""

    def __init__(
        self,
        outcome: Outcome,
        control: Control,
        given: Sequence[Candidate],
        nuisances: Iterable[RandomIntercepts],
    ) -> None:
        self.fit, self.control, self.given = AdditiveFit(outcome, control), control, given
        self.effects: dict[About, list[Piece]] = {}
        self.wide: dict[About, RandomIntercepts] = {}
        self.waiting: list[Candidate] = []
        """The columns that the first fit left out, or whose place a quantity took."""
        self.rent = 0.0
        """What a place is worth when there are none left: the profit of the weakest effect."""
        self._tried: dict[Hashable, float] = {}
        if given:
            self.fit.add({each.pieces[0]: first_variances(each.pieces[0]) for each in given})
        self.fit.intercepts += nuisances
        self.fit.refit()
        self.prices = Prices(self.fit)
        self._first_complexity = self.complexity

    @property
    def abouts(self) -> list[About]:
        return [*self.effects, *self.wide]

    @property
    def complexity(self) -> float:
        """What the model pays for its weights and its choices."""
        own = sum(each.complexity for each in self.fit.intercepts)
        return (
            self.fit.posterior.complexity(self.fit.weights) + own + sum(self.prices.paid.values())
        )

    def gains(self) -> dict[About, float]:
        """The evidence that the model would lose without each effect."""
        return self.gains_in(Elimination(self.fit.posterior), self.members(self.effects))

    def members(self, abouts: Iterable[About]) -> dict[About, IntArray]:
        """The active weights of each."""
        design, posterior = self.fit.design, self.fit.posterior
        return {a: posterior.among_active(design.columns_of(self.effects[a])) for a in abouts}

    def gains_in(self, left: Elimination, members: dict[About, IntArray]) -> dict[About, float]:
        gains = dict(zip(members, left.gains(list(members.values())).tolist(), strict=True))
        return gains | {about: own.gain for about, own in self.wide.items()}

    def part(self, about: About) -> FloatArray:
        if about not in self.wide:
            return self.fit.part(self.effects[about])
        scores = self.wide[about].scores
        return scores - scores.mean(axis=1, keepdims=True)

    def penalty(self, about: About) -> float:
        """Twice what the prior charges for an effect's weights."""
        if about in self.wide:
            return float((self.wide[about].values ** 2).sum() / self.wide[about].variance)
        fit, pieces = self.fit, self.effects[about]
        return sum(
            (fit.weights_of(p) ** 2 / (p.penalties @ fit.variances[p])).sum() for p in pieces
        )

    def is_due(self, trial: Hashable) -> bool:
        """Whether a trial is new, or much of the noise has gone since. If so, it counts as made."""
        noise = self.fit.unexplained * self.fit.dispersion
        if noise > tuning.RETRY_SHARE * self._tried.get(trial, math.inf):
            return False
        self._tried[trial] = noise
        return True

    def within(self, names: frozenset[str]) -> tuple[About, ...]:
        """The effects of no other columns than these."""
        return tuple(about for about in self.effects if columns_of(about) <= names)

    def is_convincing(self, n_columns: int) -> bool:
        """Whether chance would seldom give one column so strong, or the whole model so much."""
        fit, blank = self.fit, self.prices.blank_loss
        gain = blank - fit.loss
        if fit.outcome.loss.has_dispersion:
            ratio = max(blank, 1e-9) / max(fit.loss, 1e-9)
            gain = min(gain, len(fit.outcome.y) / 2 * math.log(ratio))
        # Foster and Stine's price for having chosen so many columns, in whatever effects.
        n_chosen = min(n_columns, len(frozenset().union(*map(columns_of, self.abouts))))
        choice = n_chosen * math.log(n_columns / max(n_chosen, 1))
        gain -= self.complexity - self._first_complexity + choice
        if self.effects and all(about in self.prices.evidence for about in self.abouts):
            gain = max(gain, max(self.gains().values()) - math.log(n_columns))
        return max(gain, self.prices.best_alone - math.log(n_columns)) > tuning.CONVINCING

    def include(self, candidates: Iterable[Candidate], first: FloatArray | None = None) -> None:
        """``first`` are the variances of the first piece, if they are known."""
        variances: dict[Block, FloatArray] = {}
        paid = self.prices.paid
        for about, pieces, price, _ in candidates:
            self.effects.setdefault(about, []).extend(pieces)
            paid[about] = paid.get(about, 0.0) + price
            variances |= {piece: first_variances(piece) for piece in pieces}
        if first is not None:
            variances[next(iter(variances))] = first
        if variances:
            self.fit.add(variances)

    def drop(self, abouts: Sequence[About], settled: FloatArray | None = None) -> None:
        """``settled`` takes the place of a single effect."""
        for about in abouts:
            self.prices.paid.pop(about, None)
        if pieces := [piece for about in abouts for piece in self.effects.pop(about, [])]:
            self.fit.remove(pieces, settled)
        for about in self.wide.keys() & abouts:
            self.fit.release(self.wide.pop(about), settled)
