"""From a program to its fitness."""

import math

import numpy as np

from evofeat.engine.kernels.compiling import inlined, on_demand, separate
from evofeat.engine.kernels.layout import (
    FIRST_PREVIEW,
    NOTHING,
    TRAINING,
    RunState,
    individual_at,
    measure_at,
    node_at,
)
from evofeat.engine.kernels.memory import call, ints, longs
from evofeat.engine.kernels.random import scrambled
from evofeat.engine.kernels.tape import plan
from evofeat.engine.program import LEAF

# Keeps an estimate from ever tying with a true best score.
_LOSERS_HANDICAP = 1e-9


@inlined
def compute(run: RunState, program: int, n_rows: int) -> None:
    """Leave the program's value on each of the first rows in the run's output."""
    length = plan(run, program, n_rows)
    if call(run.interpreter, run.output, run.tape, length, n_rows, run.block_rows):
        run.met_unknown_code = run.done = True
    run.operations += length * n_rows


@separate
def measured(run: RunState, program: int, which: int) -> float:
    m = measure_at(run.measures, which)
    compute(run, program, m.n_rows)
    score = call(m.function, run.output, m.vectors, m.integers, m.options, m.scratch)
    return -math.inf if math.isnan(score) else score


@inlined
def lead_over_elite(run: RunState, program: int, which: int) -> float:
    """By how much a program beats the best so far on a measure other than the training one."""
    m = measure_at(run.measures, which)
    if math.isnan(m.bar):
        m.bar = measured(run, np.int64(individual_at(run.elite, 0).node), which)
    score = measured(run, program, which)
    return 0.0 if score == m.bar else score - m.bar


@inlined
def _raced(run: RunState, program: int) -> float:
    """The score or, for a program that loses a preview to the best so far, an estimate below it."""
    node, elite = node_at(run.nodes, program), node_at(run.nodes, individual_at(run.elite, 0).node)
    is_exempt = run.generation == 0 and run.n_children <= run.n_first_programs
    if run.n_measures > FIRST_PREVIEW and math.isfinite(elite.score) and not is_exempt:
        for preview in range(FIRST_PREVIEW, run.n_measures):
            lead = lead_over_elite(run, program, preview)
            margin = lead - run.size_price * (node.cost - elite.cost)
            if margin < 0 or (margin == 0 and node.size >= elite.size):
                return elite.score + lead - _LOSERS_HANDICAP
    return measured(run, program, TRAINING)


@inlined
def fitness_of(run: RunState, program: int) -> float:
    node = node_at(run.nodes, program)
    if math.isnan(node.score):
        node.score = _raced(run, program)
        run.evaluations += 1
        if run.column_price:
            feature_set(run, program)
    return node.score - run.size_price * node.cost - run.column_price * node.n_columns


@on_demand
def feature_set(run: RunState, program: int) -> int:
    """Count the program's columns into its node, and return a 64-bit key for the set."""
    run.stamp += 1
    stack, top = ints(run.stack), 1
    stack[0] = program
    stamps, columns = longs(run.column_stamps), ints(run.leaf_columns)
    key, n_columns = np.uint64(0), 0
    while top:
        top -= 1
        node = node_at(run.nodes, stack[top])
        if node.op < LEAF:
            stack[top], stack[top + 1], stack[top + 2] = node.a, node.b, node.c
            top += 1 + (node.b != NOTHING) + (node.c != NOTHING)
        elif node.op == LEAF:
            column = columns[node.a]
            is_new = stamps[column] != run.stamp
            stamps[column] = run.stamp
            key += scrambled(np.uint64(column + 1)) * np.uint64(is_new)
            n_columns += is_new
    node_at(run.nodes, program).n_columns = n_columns
    return int(np.int64(key))
