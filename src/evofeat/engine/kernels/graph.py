"""All of a run's programs as one graph, in which each distinct subtree exists once.

A child shares everything with its parents but the path from its root to the point of change, so
making it costs its depth, not its size. A program seen before is the same node, score included.
"""

import math

import numpy as np

from evofeat.engine.kernels.compiling import inlined, kernel, separate
from evofeat.engine.kernels.layout import (
    NO_SLOT,
    NOTHING,
    RunState,
    node_at,
    run_at,
    token_at,
)
from evofeat.engine.kernels.memory import ints
from evofeat.engine.program import ARITY, CONSTANT, LEAF

ARITIES = np.array([*ARITY.values(), 0, 0], dtype=np.int64)
_LARGEST_COST = np.iinfo(np.int16).max


@inlined
def _home(run: RunState, op: int, a: int, b: int, c: int) -> int:
    mixed = (a * 0x2545F4914F6CDD1D) + (b * 0x5851F42D4C957F2D) + (c * 32 + op) * 0x369DEA0F31A53F85
    return (mixed >> 32) & run.node_table_mask


@separate
def intern(run: RunState, op: int, a: int, b: int, c: int) -> int:
    """The node for an operator on these operands, made if it is new."""
    table = ints(run.node_table)
    place = _home(run, op, a, b, c)
    # Nothing is built on the newest node yet, which spares reading the nodes passed on the way.
    may_exist = op >= LEAF or max(a, b, c) < run.n_nodes - 1
    while table[place] != NOTHING:
        if may_exist:
            node = node_at(run.nodes, table[place])
            if (node.a == a) & (node.b == b) & (node.c == c) & (node.op == op):
                return table[place]
        place = (place + 1) & run.node_table_mask

    table[place] = run.n_nodes
    node = node_at(run.nodes, run.n_nodes)
    node.op, node.a, node.b, node.c = op, a, b, c
    node.score, node.slot = math.nan, NO_SLOT
    node.n_columns = node.observed = node.demands = 0
    if op >= LEAF:
        node.size = node.depth = 1
        node.cost = 1 if op == CONSTANT else ints(run.leaf_sizes)[a]
    else:
        x, y, z = node_at(run.nodes, a), node_at(run.nodes, b), node_at(run.nodes, c)
        node.size = 1 + x.size + y.size + z.size
        node.cost = min(1 + x.cost + y.cost + z.cost, _LARGEST_COST)
        node.depth = 1 + max(x.depth, y.depth, z.depth)
    run.n_nodes += 1
    return run.n_nodes - 1


@separate
def intern_tokens(run: RunState, tokens: int, start: int, stop: int) -> int:
    """The node for a program in prefix order."""
    stack, top = ints(run.stack), 0
    for i in range(stop - 1, start - 1, -1):
        token = token_at(tokens, i)
        arity = ARITIES[token.code]
        a = np.int64(stack[top - 1] if arity else token.index)
        b = stack[top - 2] if arity > 1 else NOTHING
        c = stack[top - 3] if arity > 2 else NOTHING
        top += 1 - arity
        stack[top - 1] = intern(run, np.int64(token.code), a, b, c)
    return int(np.int64(stack[0]))


@kernel
def sweep(address: int, new_numbers: int) -> None:
    """Drop the nodes that no marked node reaches.

    ``new_numbers`` comes in as 1 at the marked nodes, and leaves as each survivor's new number.
    """
    run, numbers = run_at(address, 0), ints(new_numbers)
    # Operands are older than what is built on them, so one pass each way is enough.
    for i in range(run.n_nodes - 1, NOTHING, -1):
        node = node_at(run.nodes, i)
        if numbers[i] and node.op < LEAF:
            numbers[node.a] = numbers[node.b] = numbers[node.c] = 1
    numbers[NOTHING] = NOTHING
    n_kept = 1
    for i in range(1, run.n_nodes):
        if numbers[i]:
            numbers[i] = n_kept
            old, new = node_at(run.nodes, i), node_at(run.nodes, n_kept)
            new.a = numbers[old.a] if old.op < LEAF else old.a
            new.op, new.b, new.c = old.op, numbers[old.b], numbers[old.c]
            new.size, new.cost, new.depth, new.slot = old.size, old.cost, old.depth, old.slot
            new.score, new.n_columns, new.observed = old.score, old.n_columns, old.observed
            new.demands = old.demands
            n_kept += 1
    run.n_nodes = n_kept


@kernel
def index_nodes(address: int) -> None:
    """Fill an empty node table."""
    run = run_at(address, 0)
    table = ints(run.node_table)
    for i in range(1, run.n_nodes):
        node = node_at(run.nodes, i)
        place = _home(run, node.op, node.a, node.b, node.c)
        while table[place] != NOTHING:
            place = (place + 1) & run.node_table_mask
        table[place] = i
