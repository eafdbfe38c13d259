"""The quantities that a person might name: sums of like columns, products and ratios."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from evofeat.engine import Program
from evofeat.formula import Formula, apply, constant
from evofeat.search.effects import tuning
from evofeat.search.effects.columns import Columns
from evofeat.search.effects.likeness import is_moment, is_position, like_groups
from evofeat.search.effects.variables import Quantity, Variable, columns_of

# With fewer values a column is a code or a count of rare events, and its ratios are conditions.
_MIN_DISTINCT = 5
_MAX_ZERO_DIVISORS = 0.1
# A product with a column that varies by less of its size is a sum in disguise.
_MIN_VARIATION = 0.05


class Combination(NamedTuple):
    """Leaves by their positions, each with its sign in a sum or its power in a product."""

    is_sum: bool
    amounts: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, is_sum: bool, amounts: Mapping[int, int]) -> "Combination":
        return cls(is_sum, tuple(sorted(item for item in amounts.items() if item[1])))

    @classmethod
    def from_program(cls, is_sum: bool, program: Program) -> "Combination":
        amounts: Counter[int] = Counter()
        signs = [1]
        for step in program:
            sign = signs.pop()
            if isinstance(step, str):
                signs += [-sign if step in ("sub", "div") else sign, sign]
            else:
                amounts[int(step)] += sign
        return cls.of(is_sum, amounts)

    def inverse(self) -> "Combination":
        return self._replace(amounts=tuple((leaf, -amount) for leaf, amount in self.amounts))

    def program(self) -> Program:
        """Of the combination or its inverse, whichever can be written."""
        repeated = [(amount < 0, leaf) for leaf, amount in self.amounts for _ in range(abs(amount))]
        (is_flipped, first), *others = sorted(repeated)
        names = ("add", "sub") if self.is_sum else ("mul", "div")
        operators = [names[is_under != is_flipped] for is_under, _ in reversed(others)]
        return (*operators, first, *(leaf for _, leaf in others))

    def neighbours(self, leaves: Sequence[int]) -> Iterator["Combination"]:
        """With one leaf more, less or exchanged."""
        own = dict(self.amounts)
        for old in own:
            yield Combination.of(self.is_sum, {**own, old: 0})
        for new in leaves:
            for change in (1, -1):
                yield Combination.of(self.is_sum, {**own, new: own.get(new, 0) + change})
            for old in own if new not in own else ():
                yield Combination.of(self.is_sum, {**own, old: 0, new: own[old]})


class Combinations:
    """The columns and hints that can be combined, and the quantities made of them so far."""

    def __init__(self, columns: Columns, hints: Sequence[Quantity]) -> None:
        self._columns, self._options = columns, columns.options
        numbers = [
            each
            for each in columns.variables
            if isinstance(each, Quantity) and each.subject.size == 1
            if each.is_date
            or (name := each.subject.columns[0]) in self._options.units
            or (len(each.distinct) >= _MIN_DISTINCT and not is_position(name))
        ]
        self.leaves = [*numbers, *hints]
        self.positions: dict[Variable, int] = {each: n for n, each in enumerate(self.leaves)}
        groups = like_groups(numbers, self._options.units)
        self.groups = [sorted(self.positions[member] for member in group) for group in groups]
        self._group_of = {leaf: n for n, group in enumerate(self.groups) for leaf in group}
        self.scales = [n for n, each in enumerate(self.leaves) if _is_scale(each)]
        self._moments = {n for n, each in enumerate(self.leaves) if is_moment(each)}
        self._floors = [_floor(each) for each in self.leaves]
        self._made: dict[Combination, Quantity | None] = {}
        self.made_of: dict[Variable, Combination] = {}
        wholes = (Combination.of(True, dict.fromkeys(group, 1)) for group in self.groups)
        self.families = [whole for whole in wholes if len(whole.amounts) > 2]
        """The sum of each whole group, which may be longer than any that a run would build."""

    def is_sound(self, combination: Combination) -> bool:
        amounts = dict(combination.amounts)
        n_used = sum(map(abs, amounts.values()))
        if not combination.is_sum:
            is_short = len(amounts) <= n_used <= tuning.MAX_PRODUCT_COLUMNS
            return len(amounts) > 1 and is_short and all(leaf in self.scales for leaf in amounts)
        if not self._moments.isdisjoint(amounts):
            return sorted(amounts.values()) == [-1, 1] and self._are_alike(combination)
        is_short = 1 < n_used == len(amounts) <= tuning.MAX_SUM_COLUMNS
        return combination in self.families or (is_short and self._are_alike(combination))

    def quantity(self, combination: Combination) -> Quantity | None:
        """A sum facing the way that is mostly positive, and a ratio the tamer way up."""
        if not self.is_sound(combination):
            return None
        key = min(combination, combination.inverse())
        if key not in self._made:
            sides = [s for s in (key, key.inverse()) if max(dict(s.amounts).values()) > 0]
            sides.sort(key=lambda side: -self._mean(side) if side.is_sum else self._wildness(side))
            self._made[key] = next(filter(None, map(self._quantity, sides)), None)
        return self._made[key]

    def is_plain(self, combination: Combination) -> bool:
        """A sum of like columns, or the ratio of two."""
        return self._are_alike(combination) and (combination.is_sum or _degree(combination) == 0)

    def price(self, combination: Combination) -> float:
        n_used = sum(abs(amount) for _, amount in combination.amounts)
        n_choices = 1 if combination in self.families else n_used - 1
        discount = tuning.LIKE_DISCOUNT if self.is_plain(combination) else 1
        return n_choices * discount * tuning.QUANTITY_PRICE * self._columns.choice

    def columns_of(self, combination: Combination) -> frozenset[str]:
        return columns_of(tuple(self.leaves[leaf] for leaf, _ in combination.amounts))

    def floor(self, leaf: int) -> float:
        """What a divisor is kept from falling below, or 0 if the column cannot be one."""
        return self._floors[leaf]

    def _are_alike(self, combination: Combination) -> bool:
        return len({self._group_of.get(leaf, -1 - leaf) for leaf, _ in combination.amounts}) == 1

    def _mean(self, combination: Combination) -> float:
        return sum(amount * self.leaves[leaf].values.mean() for leaf, amount in combination.amounts)

    @np.errstate(all="ignore")
    def _wildness(self, combination: Combination) -> float:
        """Of like columns, the share is tamer than its inverse; of others, the less skewed way."""
        parts = (
            np.maximum(self.leaves[leaf].values, self.floor(leaf) or -np.inf) ** power
            for leaf, power in combination.amounts
        )
        sizes = np.sort(np.abs(reduce(np.multiply, parts)))
        low, middle, high = sizes[[len(sizes) // 50, len(sizes) // 2, ~(len(sizes) // 50)]]
        wildness = middle if self.is_plain(combination) else (high - middle) / (high - low)
        return math.inf if math.isnan(wildness) else float(wildness)

    def _quantity(self, combination: Combination) -> Quantity | None:
        if not combination.is_sum and any(
            n < 0 and not self.floor(leaf) for leaf, n in combination.amounts
        ):
            return None
        subject, formula = (self._written(combination, is_guarded) for is_guarded in (False, True))
        if not self._columns.allows(formula):
            return None
        is_share = self.is_plain(combination) and not combination.is_sum
        quantity = self._columns.quantity(subject, self.price(combination), formula, is_share)
        if not quantity or len(quantity.distinct) < 3:
            return None
        self.made_of[quantity] = combination
        return quantity

    def _written(self, combination: Combination, is_guarded: bool) -> Formula:
        parts = {leaf: self.leaves[leaf].measure for leaf, _ in combination.amounts}
        ordered = sorted(combination.amounts, key=lambda item: item[1] < 0)
        if combination.is_sum:
            total = parts[ordered[0][0]]
            for leaf, amount in ordered[1:]:
                total = apply("add" if amount > 0 else "sub", total, parts[leaf])
            return total
        monotone, operators = self._options.monotone, self._options.operators
        # Only a product of what cannot be negative is sure to move one way.
        is_constrained = any(name in monotone for part in parts.values() for name in part.columns)
        sides: dict[bool, list[Formula]] = {True: [], False: []}
        for leaf, power in ordered:
            part = parts[leaf]
            if is_guarded and "max" in operators and (power < 0 or is_constrained):
                part = apply("max", part, constant(self.floor(leaf) if power < 0 else 0))
            is_square = abs(power) == 2 and "square" in operators
            sides[power > 0] += [apply("square", part)] if is_square else [part] * abs(power)
        over = reduce(lambda a, b: apply("mul", a, b), sides[True])
        return reduce(lambda a, b: apply("div", a, b), sides[False], over)


def _floor(quantity: Quantity) -> float:
    distinct = quantity.distinct
    if distinct[0] < 0 or (distinct[0] == 0 and quantity.below[0] > _MAX_ZERO_DIVISORS):
        return 0.0
    return min(1.0, 10.0 ** math.floor(math.log10(distinct[distinct > 0][0])))


def _degree(combination: Combination) -> int:
    return sum(amount for _, amount in combination.amounts)


def _is_scale(quantity: Quantity) -> bool:
    """Whether twice the value means twice as much of something."""
    varies = quantity.spread > _MIN_VARIATION * max(map(abs, quantity.quantiles([0.01, 0.99])))
    return varies and not is_moment(quantity)
