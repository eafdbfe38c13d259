"""From a program to its fitness."""

import math

import numpy as np

from evofeat.engine.kernels.compiling import Record, device, inlined
from evofeat.engine.kernels.layout import NOTHING, TRAINING, measure_at, node_at
from evofeat.engine.kernels.memory import call, ints, longs
from evofeat.engine.kernels.random import scrambled
from evofeat.engine.kernels.tape import plan
from evofeat.engine.program import LEAF


@inlined
def compute(run: Record, program: int) -> None:
    """Leave the program's value on each row in the run's output."""
    length = plan(run, program)
    call(run.interpreter, run.output, run.tape, length, run.n_rows, run.block_rows)
    run.evaluations += 1
    run.operations += length


@device
def measured(run: Record, program: int, which: int) -> float:
    compute(run, program)
    m = measure_at(run.measures, which)
    score = call(m.function, run.output, m.vectors, m.integers, m.options, m.scratch)
    return -math.inf if math.isnan(score) else score


@inlined
def fitness_of(run: Record, program: int) -> float:
    node = node_at(run.nodes, program)
    if math.isnan(node.score):
        node.score = measured(run, program, TRAINING)
        if run.column_price:
            feature_set(run, program)
    return node.score - run.size_price * node.cost - run.column_price * node.n_columns


@device
def feature_set(run: Record, program: int) -> int:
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
