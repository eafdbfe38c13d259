"""Evolves formulas for what the relevant columns say together, beyond an additive model.

Pairs and triples go first, each with a short run of its own, so that two separate interactions
are reported as two. Runs over all the relevant leaves then look for wider ones.
"""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evofeat.engine import Program, Settings, Task, scores
from evofeat.engine.measures import HistogramGain
from evofeat.formula import Formula
from evofeat.methods.relevance.additive import AdditiveModel
from evofeat.methods.relevance.ledger import Ledger
from evofeat.methods.relevance.pool import Pool
from evofeat.methods.relevance.sampling import Sample

MAX_LEAVES = 60
MAX_TERMS = 24

_LEAF_WAVES, _FORMULA_WAVES = 4, 11
_RUNS_PER_ROUND = 4
_TRIES_PER_TEAM = 2
_RIDGE = 1.0
_MARGIN = 5.0
_PRICE_OF_STRENGTH = 0.025
_SMALLEST_SHARE = 0.003
"""Of the label's variance. With enough rows, any misfit of the additive model is significant."""
_TEAM_SEARCH = Settings(
    population_size=100,
    generations=6,
    initial_depth=3,
    max_depth=5,
    max_size=11,
    depth_rule="fixed",
    functions=("add", "sub", "mul", "div", "min", "max", "abs", "square"),
    constants=(0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0),
)
_FREE_SEARCH = replace(_TEAM_SEARCH, population_size=300, generations=10, max_size=13)

Team = tuple[int, ...]


class JointTerm(NamedTuple):
    """A formula of several columns' leaves, and the share of the label's variance that it added."""

    leaves: Team
    formula: Formula
    gain: float


class InteractionSearch:
    def __init__(self, ledger: Ledger, sample: Sample) -> None:
        self._ledger, self._sample, self._problem = ledger, sample, ledger.problem
        self.model = AdditiveModel(self._problem.table, sample, self._problem.control)
        self.found: list[JointTerm] = []
        self._leaves: list[int] = []
        self._tries: Counter[Team] = Counter()
        self._n_terms = 0

    def catch_up(self) -> bool:
        """Take in the leaves that have become relevant, and search. False if there are none."""
        new = self._new_leaves()
        if not new or self._problem.control.expired:
            return False
        self._leaves += new
        self.model.extend([self._problem.table.leaves[leaf] for leaf in new], _LEAF_WAVES)
        if len(set(self._problem.table.leaf_columns[self._leaves])) > 1:
            pool = Pool(self._problem.table, np.array(self._leaves), self._sample.rows)
            while self._may_go_on() and (self._search_teams(pool) or self._search_freely(pool)):
                pass
        return True

    def _may_go_on(self) -> bool:
        return self._n_terms < MAX_TERMS and not self._problem.control.expired

    def _new_leaves(self) -> list[int]:
        """The best relevant leaves not yet taken, with the teams first; later calls take fewer."""
        in_teams = [leaf for team in self._ledger.teams() for leaf in team][: MAX_LEAVES // 2]
        best = self._ledger.relevant_leaves()[:MAX_LEAVES].tolist()
        new = [leaf for leaf in dict.fromkeys(in_teams + best) if leaf not in self._leaves]
        return new[: max(MAX_LEAVES - len(self._leaves), MAX_LEAVES // 6)]

    def _search_teams(self, pool: Pool) -> bool:
        """Give runs to the most promising teams. True if that changed anything."""
        proved = [
            team
            for team in self._ledger.teams()
            if set(team) <= set(self._leaves) and not self._tries[team]
        ]
        pairs = self._promising_pairs()
        # A pair that an earlier term has accounted for is no longer promising.
        teams = list(dict.fromkeys([*pairs, *(team for team in proved if len(team) > 2)]))
        teams = teams[:_RUNS_PER_ROUND]
        if not teams:
            return False
        labels = [self._worst_class(team) for team in teams]
        runs = [
            (label, pool.places(team), pool.first_programs(team))
            for team, label in zip(teams, labels, strict=True)
        ]
        accepted = self._run(pool, _TEAM_SEARCH, runs)
        for team, is_accepted in zip(teams, accepted, strict=True):
            self._tries[team] += 1 if is_accepted else _TRIES_PER_TEAM
        return any(accepted) or any(len(team) > 2 and not self._tries[team] for team in proved)

    def _search_freely(self, pool: Pool) -> bool:
        if len(self._leaves) < 3:
            return False
        worst_first = np.argsort(-self.model.curvature().sum(axis=1), kind="stable").tolist()
        seeds = [
            program for term in self.found for program in pool.first_programs(term.leaves[:3])[-8:]
        ]
        places = list(range(len(pool.formulas)))
        runs = [(label, places, seeds) for label in worst_first[:_RUNS_PER_ROUND]]
        return any(self._run(pool, _FREE_SEARCH, runs))

    def _run(
        self, pool: Pool, settings: Settings, runs: list[tuple[int, list[int], list[Program]]]
    ) -> list[bool]:
        """For each run (a class, matrix columns and first programs), whether its best was kept."""
        # About what it costs to name one of the choices for a node.
        price = 0.5 * np.log(len(pool.formulas) + len(settings.functions))
        tasks = []
        for (label, places, first), seed in zip(runs, self._problem.seeds(len(runs)), strict=True):
            measure = self._measure(label)
            # A strong formula must not grow for the little that moving its bin edges gains.
            strength = scores(pool.matrix, measure, first).max(initial=0) if first else 0
            own = replace(settings, size_price=price + _PRICE_OF_STRENGTH * strength)
            tasks.append(Task(measure, own, seed, places, None, pool.sizes, first_programs=first))
        results = self._problem.control.run(pool.matrix, tasks, skip_late=True)
        accepted = [False] * len(runs)
        for i in sorted(range(len(results)), key=lambda i: -results[i].fitness):
            if results[i].fitness > _MARGIN and self._may_go_on():
                accepted[i] = self._offer(pool, results[i].program, runs[i][0], price)
        return accepted

    def _offer(self, pool: Pool, program: Program, label: int, price: float) -> bool:
        """Add the program to the model, if it still pays now that other terms have come in."""
        table, team = self._problem.table, pool.team(program)
        lone = [(pool.places((leaf,))[0],) for leaf in team]
        gain, *lone_gains = scores(pool.matrix, self._measure(label), [program, *lone])
        needed = _MARGIN + price * len(program)
        if gain <= needed:
            return False
        self._n_terms += 1
        if len(team) > 1 and gain - np.maximum(lone_gains, 0).sum() <= needed:
            # The formula only gathers up sharp effects of single columns.
            self.model.extend([table.leaves[leaf] for leaf in team], _FORMULA_WAVES)
            return True
        formula, before = pool.formula(program), self.model.unexplained()
        self.model.extend([formula], _FORMULA_WAVES)
        share = before - self.model.unexplained()
        if len(formula.columns) > 1 and share >= _SMALLEST_SHARE:
            self.found.append(JointTerm(team, formula, share))
        return share >= _SMALLEST_SHARE

    def _measure(self, label: int) -> HistogramGain:
        residuals, curvature = self.model.residuals(), self.model.curvature()
        return HistogramGain(residuals[label], curvature[label], ridge=_RIDGE)

    def _promising_pairs(self) -> list[Team]:
        """The pairs whose cells hold the most residual, best first, with no leaf in two."""
        leaves = np.array(self._leaves)
        levels = self._ledger.levels(leaves, self._sample.rows, self._ledger.thirds)
        cells = (levels[:, None] == np.arange(3)[:, None]).reshape(-1, levels.shape[1])
        cells = cells.astype(np.float32)
        residuals, curvature = self.model.residuals(), self.model.curvature()
        n_classes = 1 if len(residuals) == 2 else 8
        best = np.zeros((len(leaves), len(leaves)))
        for label in np.argsort(-curvature.sum(axis=1), kind="stable")[:n_classes]:
            slopes = (cells * residuals[label].astype(np.float32)) @ cells.T
            curves = (cells * curvature[label].astype(np.float32)) @ cells.T
            gains = (slopes**2 - curves) / (2 * (curves + _RIDGE))
            best = np.maximum(best, gains.reshape(len(leaves), 3, -1, 3).sum(axis=(1, 3)))
        columns = self._problem.table.leaf_columns[leaves]
        best[np.tri(len(leaves), dtype=bool) | (columns[:, None] == columns)] = 0
        pairs: list[Team] = []
        for flat in np.argsort(-best, axis=None, kind="stable")[: int((best > _MARGIN / 2).sum())]:
            pair = tuple(sorted(leaves[list(divmod(flat, len(leaves)))].tolist()))
            is_new = not any(leaf in other for other in pairs for leaf in pair)
            if is_new and self._tries[pair] < _TRIES_PER_TEAM:
                pairs.append(pair)
        return pairs

    def _worst_class(self, team: Team) -> int:
        """The class with the most residual in the team's cells."""
        cells = self._ledger.cells(team, self._sample.rows)
        gains = [
            (np.bincount(cells, slope) ** 2 / (np.bincount(cells, curve) + _RIDGE)).sum()
            for slope, curve in zip(self.model.residuals(), self.model.curvature(), strict=True)
        ]
        return int(np.argmax(gains))
