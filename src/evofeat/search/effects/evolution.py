"""Runs the engine for the quantities that a model lacks.

A run looks for the one quantity that best explains the residuals together with what the model now
makes of a few columns, its focus. So it finds what could take their place, and not only join them.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from evofeat.engine import Matrix, Program, Settings, Task
from evofeat.engine.measures import HistogramGain, Measure
from evofeat.fitting.problem import Problem
from evofeat.formula import EVOLVABLE, Formula, from_prefix, simplify
from evofeat.search.effects import tuning
from evofeat.search.effects.columns import Columns
from evofeat.search.effects.combinations import Combination, Combinations
from evofeat.search.effects.selection import Selection
from evofeat.search.effects.variables import About, Quantity, columns_of, is_made

_PAIRED_COLUMNS = 12


class Evolution:
    """A run holds only products and ratios, or only sums within one group of like columns."""

    def __init__(self, problem: Problem, columns: Columns, hints: Sequence[Quantity]) -> None:
        self._problem, self._columns, self._options = problem, columns, columns.options
        self._space = space = Combinations(columns, hints)
        spaces = [(False, space.scales), *((True, group) for group in space.groups)]
        self._spaces = [each for each in spaces if len(each[1]) > 1 and self._operators(each[0])]
        n_rows = len(columns.rows)
        self._rows = np.sort(problem.rng.permutation(n_rows)[: tuning.ENGINE_ROWS])
        self._free: dict[Formula, Quantity | None] = {}

    def quantities(
        self, selection: Selection, gains: Mapping[About, float], pairs: Sequence[About]
    ) -> list[Quantity]:
        """``pairs`` are those that seem to act together, the likeliest first.

        There are none until much of the noise has gone, or one of the last was taken.
        """
        if not selection.is_due(frozenset(filter(is_made, selection.effects))):
            return []
        singles = [about for about in selection.effects if len(about) == 1]
        singles.sort(key=gains.__getitem__, reverse=True)
        found = list(self._combined(selection, singles, pairs)) if self._spaces else []
        if self._options.terms == "free":
            found += self._free_formulas(selection)
        return list(dict.fromkeys(found))

    @cached_property
    def _matrix(self) -> Matrix:
        space = self._space
        columns = [
            np.maximum(quantity.values[self._rows], space.floor(leaf) or -np.inf)
            for leaf, quantity in enumerate(space.leaves)
        ]
        return Matrix(np.transpose(columns))

    def _combined(
        self, selection: Selection, singles: Sequence[About], pairs: Sequence[About]
    ) -> Iterator[Quantity]:
        space = self._space
        ranked = [space.positions[v] for (v,) in singles if v in space.positions]
        ranked += [leaf for leaf in range(len(space.leaves)) if leaf not in ranked]
        held = [space.made_of[v] for (v,) in singles if v in space.made_of]
        tasks, kinds = [], []
        for focus in self._foci(selection, singles, pairs):
            near = [each for each in held if focus >= space.columns_of(each)]
            if not selection.is_due((focus, tuple(near))):
                continue
            measure = self._measure(selection, focus)
            own = {n for n, leaf in enumerate(space.leaves) if columns_of((leaf,)) & focus}
            for is_sum, leaves in self._spaces:
                if len(own.intersection(leaves)) == 1 or (focus and own.isdisjoint(leaves)):
                    continue
                leading = sorted((n for n in ranked if n in leaves), key=lambda n: n not in own)
                paired = leading[: len(own) + 1 if focus else _PAIRED_COLUMNS]
                first = self._first_programs(is_sum, paired, leading[:_PAIRED_COLUMNS], near)
                settings = self._settings(is_sum, len(leaves), bool(focus))
                for seed in self._problem.seeds(1 if focus else -(-self._options.n_runs // 2)):
                    tasks.append(
                        Task(measure, settings, seed, leaves, first_programs=first, n_best=12)
                    )
                    kinds.append(is_sum)
        results = self._problem.control.run(self._matrix, tasks, skip_late=True) if tasks else []
        for is_sum, result in zip(kinds, results, strict=False):
            found = (Combination.from_program(is_sum, best) for best, fit in result.best if fit > 0)
            distinct = dict.fromkeys(min(each, each.inverse()) for each in found)
            new = [c for c in distinct if space.is_sound(c) and not {c, c.inverse()} & {*held}]
            yield from filter(None, map(space.quantity, new[:1]))
        for family in space.families:
            yield from filter(None, [space.quantity(family)])

    def _foci(
        self, selection: Selection, singles: Sequence[About], pairs: Sequence[About]
    ) -> list[frozenset[str]]:
        """None; the columns of each quantity and likely pair; the strongest two, and three."""
        space = self._space
        numeric = [about for about in singles if about[0] in space.positions]
        joint = [about for about in (*selection.effects, *pairs) if len(about) == 2]
        known = space.positions.keys() | space.made_of.keys()
        joint = [about for about in joint if known >= {*about}]
        joint = [about for about in joint if len(columns_of(about)) <= tuning.MAX_PRODUCT_COLUMNS]
        # First, a quantity that acts with a column, which it may lack.
        joint.sort(key=lambda about: -len(columns_of(about)))
        made = [about for about in singles if about[0] in space.made_of]
        foci = [*map(columns_of, [*made, *joint][: tuning.N_FOCI])]
        if len(numeric) > 1:
            foci += [columns_of(tuple(about[0] for about in numeric[:n])) for n in (2, 3)]
        return list(dict.fromkeys([frozenset(), *foci]))

    def _measure(self, selection: Selection, focus: frozenset[str]) -> Measure:
        fit = selection.fit
        parts = map(selection.part, selection.within(focus))
        pulls = fit.residuals + fit.curvature * sum(parts)
        score = int(((pulls**2).sum(axis=1) / fit.curvature.sum(axis=1)).argmax())
        return HistogramGain(pulls[score, self._rows], fit.curvature[score, self._rows], ridge=1.0)

    def _operators(self, is_sum: bool) -> tuple[str, ...]:
        names = ("add", "sub") if is_sum else ("mul", "div")
        return tuple(name for name in names if name in self._options.functions)

    def _settings(self, is_sum: bool, n_leaves: int, has_focus: bool) -> Settings:
        n_columns = tuning.MAX_SUM_COLUMNS if is_sum else tuning.MAX_PRODUCT_COLUMNS
        return Settings(
            # A few columns make few combinations, which a large population would only repeat.
            population_size=min(self._options.population_size, (4 if has_focus else 8) * n_leaves),
            # A focus starts next to what it can find.
            generations=min(self._options.generations, n_leaves - 1, 2 if has_focus else n_leaves),
            initial_depth=3,
            max_size=2 * n_columns - 1,
            functions=self._operators(is_sum),
            depth_rule="fixed",
            variation="fixed",
            constant_share=0.0,
            size_price=tuning.QUANTITY_PRICE / 2,
        )

    def _first_programs(
        self, is_sum: bool, paired: list[int], leaves: list[int], held: list[Combination]
    ) -> list[Program]:
        pairs = combinations(paired, 2)
        firsts = [Combination.of(is_sum, {a: 1, b: sign}) for a, b in pairs for sign in (1, -1)]
        # The first few columns make so few combinations that none is left to chance.
        few = paired[: tuning.MAX_PRODUCT_COLUMNS]
        within = [each for each in firsts if {*few} >= dict(each.amounts).keys()]
        firsts += [near for each in within for near in each.neighbours(few)]
        for each in held:
            if each.is_sum == is_sum and each.amounts[0][0] in leaves:
                firsts += each.neighbours(leaves)
        programs = (each.program() for each in dict.fromkeys(firsts) if self._space.is_sound(each))
        allowed = {*self._operators(is_sum), *leaves}
        return [program for program in dict.fromkeys(programs) if allowed.issuperset(program)]

    def _free_formulas(self, selection: Selection) -> Iterator[Quantity]:
        """Any formula of the table's leaves and the allowed operators."""
        columns, options = self._columns, self._options
        leaves = [leaf for each in columns.listed for leaf in each.leaves()][: tuning.MAX_COLUMNS]
        matrix = Matrix(np.transpose([columns.values(leaf)[self._rows] for leaf in leaves]))
        node_price = tuning.NODE_PRICE * columns.choice
        settings = Settings(
            population_size=options.population_size,
            generations=options.generations,
            initial_depth=3,
            max_size=options.max_size,
            functions=tuple(name for name in options.functions if name in EVOLVABLE) or ("add",),
            depth_rule="fixed",
            # Other constants mean nothing without a unit; those come with the curve.
            constants=(1.0,),
            constant_share=0.03,
            size_price=node_price,
        )
        foci = frozenset[str](), frozenset(columns.table.schema.names)
        seeds = enumerate(self._problem.seeds(options.n_runs))
        tasks = [
            Task(self._measure(selection, foci[n % 2]), settings, seed, n_best=2)
            for n, seed in seeds
        ]
        for result in self._problem.control.run(matrix, tasks, skip_late=True):
            for program, _ in result.best:
                formula = simplify(from_prefix(program, leaves))
                if formula.size > 1 and formula.columns and formula not in self._free:
                    self._free[formula] = columns.quantity(formula, node_price * formula.size)
                yield from filter(None, [self._free.get(formula)])
