"""The rounds of a search: the columns first, and then quantities, pairs, steps and bends."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property, partial
from itertools import chain, islice

import numpy as np

from evofeat.fitting.appraisal import Appraiser
from evofeat.fitting.intercepts import RandomIntercepts
from evofeat.fitting.losses import Outcome
from evofeat.fitting.problem import Problem
from evofeat.fitting.threads import shared
from evofeat.search.effects import tuning
from evofeat.search.effects.admission import admit
from evofeat.search.effects.bases import (
    Breaks,
    Piece,
    full_size,
    given_piece,
    main_pieces,
    pair_piece,
    pair_side,
    pair_step,
)
from evofeat.search.effects.breaks import breaks, step_in_pair
from evofeat.search.effects.columns import Columns
from evofeat.search.effects.evolution import Evolution
from evofeat.search.effects.given import given_quantities
from evofeat.search.effects.pairs import contrasts, pair_gains
from evofeat.search.effects.pruning import prune
from evofeat.search.effects.selection import Candidate, Selection
from evofeat.search.effects.variables import About, Category, Quantity, Variable, columns_of


class Search:
    """What can be offered to a model of these rows, under whichever loss."""

    def __init__(self, problem: Problem, columns: Columns, room: int) -> None:
        self._control, self._columns, self._options = problem.control, columns, columns.options
        options = columns.options
        self._given = [Candidate((q,), [given_piece(q)]) for q in given_quantities(columns)]
        self._room = room
        hints = filter(None, map(columns.quantity, options.hints if options.search else ()))
        self._variables = [v for v in columns.variables if v.subject not in options.formulas]
        known = {variable.subject for variable in self._variables} | {*options.formulas}
        hinted = [hint for hint in hints if hint.subject not in known]
        self._variables[:0] = hinted
        self._narrow = [variable for variable in self._variables if not _is_wide(variable)]
        self._evolution = Evolution(problem, columns, hinted)
        self._mains: dict[Variable, Candidate] = {}
        self._contrasts_of, self._pair_side = cache(contrasts), cache(pair_side)

    def additive(self, outcome: Outcome, like: Selection | None = None) -> Selection:
        """A model of the columns and hints, each by itself.

        It starts from the columns of ``like``, such a model under another loss, and the rest wait.
        """
        n_scores = outcome.loss.n_scores
        days = [RandomIntercepts(*each, n_scores) for each in self._shared_days]
        selection = Selection(outcome, self._control, self._given, days)
        for category in self._variables:
            if isinstance(category, Category) and _is_wide(category):
                own = RandomIntercepts(category.codes, len(category.levels) + 1, n_scores)
                selection.wide[category,] = own
                selection.fit.intercepts.append(own)
        evidence = selection.prices.evidence
        evidence.update(like.prices.evidence if like else self._alone(selection))
        best = like.prices.best_alone if like else max(evidence.values(), default=-math.inf)
        selection.prices.best_alone = best
        first, selection.waiting = self._first_columns(evidence, like.effects if like else evidence)
        selection.include(first)
        selection.fit.try_steep_lines()
        self._settle(selection)
        return selection

    def rounds(self, selection: Selection) -> Iterator[None]:
        """Offer what the model still gets wrong, for as long as some of it is taken."""
        n_taken = tuning.N_PAIRS
        for _ in self._control.in_time(range(tuning.N_ROUNDS * self._options.search)):
            before = {about: len(pieces) for about, pieces in selection.effects.items()}
            offers = self._offers(selection, min(tuning.N_PAIRS, tuning.PAIRS_PER_TAKEN * n_taken))
            if not (n_taken := admit(selection, list(self._control.in_time(offers)))):
                break
            self._settle(selection)
            if before == {about: len(pieces) for about, pieces in selection.effects.items()}:
                break
            yield

    def complete(self, selection: Selection) -> None:
        deque(self.rounds(selection), 0)

    def _settle(self, selection: Selection) -> None:
        selection.fit.refit(tuning.SETTLE)
        if selection.fit.allow_for_uneven_noise():
            selection.fit.refit(tuning.SETTLE)
        prune(selection, self._room)

    def _main(self, variable: Variable) -> Candidate:
        if variable not in self._mains:
            price = variable.price
            self._mains[variable] = Candidate((variable,), main_pieces(variable), price, price > 0)
        return self._mains[variable]

    @cached_property
    def _shared_days(self) -> list[tuple[np.ndarray, int]]:
        """Rows of one day share its luck, which a curve of the date must not take for a trend."""
        found = []
        for variable in self._variables:
            if isinstance(variable, Quantity) and variable.is_date:
                days, codes = np.unique(np.floor(variable.values), return_inverse=True)
                if 2 < len(days) <= len(codes) / 2:
                    found.append((codes, len(days)))
        return found

    def _alone(self, selection: Selection) -> Iterator[tuple[About, float]]:
        """What each column would gain, were it the only one."""
        appraiser = Appraiser(selection.fit)

        def gain(variable: Variable) -> tuple[About, float]:
            pieces = self._main(variable).pieces
            return (variable,), max(appraiser.of(piece).gain for piece in pieces)

        return self._control.in_time(shared(gain, self._narrow), at_least=tuning.MOST_AT_ONCE)

    def _first_columns(
        self, gains: Mapping[About, float], among: Iterable[About]
    ) -> tuple[list[Candidate], list[Candidate]]:
        """The strongest alone, less any near-copy of an earlier one; and the others."""
        strongest = set(sorted(among, key=gains.__getitem__)[-tuning.MOST_AT_ONCE :])
        listed = [about[0] for about in gains if about in strongest]
        waiting = [self._main(about[0]) for about in gains if about not in strongest]
        ranks = np.array([own[0] for own in shared(self._contrasts_of, listed)])
        alike = np.abs(ranks @ ranks.T) > tuning.NEAR_COPY * ranks.shape[1] if listed else ranks
        chosen: list[int] = []
        for position, variable in enumerate(listed):
            if isinstance(variable, Category) or not alike[position, chosen].any():
                chosen.append(position)
            else:
                waiting.append(self._main(variable)._replace(price=tuning.COPY_PRICE))
        return [self._main(listed[position]) for position in chosen], waiting

    def _offers(self, selection: Selection, n_pairs: int) -> Iterator[Candidate]:
        effects, is_due = selection.effects, selection.is_due

        def is_open(variable: Variable) -> bool:
            rivals = selection.within(columns_of((variable,)))
            return (variable,) not in effects and is_due((variable, rivals))

        yield from (each for each in selection.waiting if is_open(*each.about))
        gains = selection.gains()
        strong = [
            a for a in effects if gains[a] > 2 * tuning.BREAK_PRICE and is_due(effects[a][-1])
        ]
        yield from chain.from_iterable(shared(partial(self._breaks, selection), strong))
        if self._options.terms == "additive":
            return
        pairs = self._likely_pairs(selection)
        # What an exact fit leaves is rounding, for which a pair would take over its columns.
        if "mul" in self._options.operators and not selection.fit.is_exact:
            promising = (a for a, gain in pairs.items() if gain > self._least_look(selection, a))
            due = islice(filter(is_due, promising), n_pairs)
            yield from shared(partial(self._pair, selection), list(due))
        found = self._evolution.quantities(selection, gains, list(pairs))
        yield from shared(self._main, list(filter(is_open, found)))

    def _breaks(self, selection: Selection, about: About) -> list[Candidate]:
        usual = np.clip(tuning.SUPPORT_SHARE * len(self._columns.rows), *tuning.SUPPORTS)
        support, own = self._options.min_support or int(usual), selection.effects[about]
        pieces: list[Piece] = []
        if len(about) == 2:
            for side, other in enumerate(reversed(about)):
                if step := step_in_pair(selection.fit, about, own, side, support):
                    beside = self._pair_side(other, full_size(other), _steps(selection, other))
                    pieces.append(pair_step(side, step, beside))
        elif isinstance(about[0], Quantity) and len(about[0].distinct) > 3:
            price = selection.prices.of(about, tuning.BREAK_PRICE)
            pieces += breaks(selection.fit, about[0], own, support, price)
        return [Candidate(about, [piece], tuning.BREAK_PRICE, len(about) == 1) for piece in pieces]

    def _likely_pairs(self, selection: Selection) -> dict[About, float]:
        """With about what each would gain, the most first."""
        held = [about[0] for about in selection.effects if len(about) == 1]
        variables = list(dict.fromkeys([*self._narrow, *held]))
        if len(variables) < 2:
            return {}
        parts = {}
        for variable in held:
            part = selection.part((variable,))
            parts[variables.index(variable)] = part[part.std(axis=1).argmax()]
        gains = pair_gains(list(map(self._contrasts_of, variables)), parts, selection.fit.residuals)
        is_out = np.array([variable not in held for variable in variables])
        gains -= (is_out[:, None] | is_out) * math.log(len(variables) / max(len(held), 1))
        pairs: dict[About, float] = {}
        for flat in np.argsort(-gains, axis=None, kind="stable")[: 4 * tuning.N_PAIRS].tolist():
            if gains.flat[flat] <= 0:
                break
            about = tuple(variables[n] for n in divmod(flat, len(variables)))
            is_apart = about[0].columns.isdisjoint(about[1].columns) or all(map(_is_cyclic, about))
            is_new = about not in selection.effects and about[::-1] not in selection.effects
            if is_apart and is_new and not any(variable.direction for variable in about):
                pairs[about] = float(gains.flat[flat])
        return pairs

    def _price(self, selection: Selection, pair: About) -> float:
        """That of naming its two variables: among the effects, or else among all."""
        n_held = sum(len(each) == 1 for each in selection.effects)
        n_out = sum((variable,) not in selection.effects for variable in pair)
        among_held = math.log(max(n_held ** (2 - n_out) / 2, 3 - n_out))
        return tuning.PAIR_PRICE * among_held + n_out * self._columns.choice

    def _least_look(self, selection: Selection, pair: About) -> float:
        """What it must show in the quick look, to be appraised."""
        price = selection.prices.of(pair, self._price(selection, pair))
        return tuning.PROMISE * (price + selection.rent)

    def _pair(self, selection: Selection, about: About) -> Candidate:
        steps = [_steps(selection, variable) for variable in about]
        piece = pair_piece(about, steps, self._pair_side)
        return Candidate(about, [piece], self._price(selection, about))


def _steps(selection: Selection, variable: Variable) -> Breaks:
    """The knots of the steps in a variable's own effect."""
    pieces = (piece for piece in selection.effects.get((variable,), []) if piece.is_break)
    knots = (piece.sides[0].knots for piece in pieces)
    return tuple(k for own in knots if own is not None and len(own) == 2 for k in own.tolist())


def _is_wide(variable: Variable) -> bool:
    return isinstance(variable, Category) and len(variable.levels) > tuning.MOST_JOINT_LEVELS


def _is_cyclic(variable: Variable) -> bool:
    """An hour or another part of a date. Paired with the date itself, it would take the trend."""
    return len(variable.columns) == 1 and variable.subject.size > 1
