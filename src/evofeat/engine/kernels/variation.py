"""Choosing parents, and replacing a subtree of one."""

import numpy as np

from evofeat.engine.kernels.compiling import Record, inlined, separate
from evofeat.engine.kernels.graph import intern
from evofeat.engine.kernels.layout import (
    NOTHING,
    RunState,
    individual_at,
    node_at,
    step_at,
)
from evofeat.engine.kernels.random import below


@inlined
def tournament(run: RunState) -> Record:
    winner = below(run, run.population_size)
    best = individual_at(run.parents, winner).fitness
    for _ in range(run.tournament_size - 1):
        rival = below(run, run.population_size)
        fitness = individual_at(run.parents, rival).fitness
        winner = rival if fitness > best else winner
        best = fitness if fitness > best else best
    return individual_at(run.parents, winner)


@separate
def choose_point(run: RunState, root: int, path: int) -> int:
    """Walk to a node drawn uniformly, noting the steps. It is step number ``level``, returned."""
    to_skip = below(run, node_at(run.nodes, root).size)
    here, level = np.int64(root), 0
    while to_skip:
        node, step = node_at(run.nodes, here), step_at(path, level)
        to_skip -= 1
        first, second = node_at(run.nodes, node.a).size, node_at(run.nodes, node.b).size
        # Arithmetic in place of branches, which no processor could predict here.
        past_first, past_second = to_skip >= first, to_skip >= first + second
        step.node, step.side = here, past_first + past_second
        to_skip -= past_first * first + past_second * second
        here = node.a + past_first * (node.b - node.a) + past_second * (node.c - node.b)
        level += 1
    step_at(path, level).node = here
    return level


@separate
def graft(run: RunState, path: int, level: int, subtree: int) -> int:
    """The program with ``subtree`` at the end of the path; NOTHING if it breaks a hard limit."""
    root = node_at(run.nodes, step_at(path, 0).node)
    old, new = node_at(run.nodes, step_at(path, level).node), node_at(run.nodes, subtree)
    if (level + new.depth > run.max_depth) | (root.cost - old.cost + new.cost > run.max_size):
        return NOTHING
    for i in range(level - 1, -1, -1):
        step = step_at(path, i)
        node = node_at(run.nodes, step.node)
        a = subtree if step.side == 0 else node.a
        b = subtree if step.side == 1 else node.b
        c = subtree if step.side == 2 else node.c
        subtree = intern(run, np.int64(node.op), a, b, c)
    return subtree
