"""Runs a tape: each instruction over one block of rows, so that registers stay in the L1 cache."""

import math

from evofeat.engine.kernels.compiling import Pointer, Record, inlined
from evofeat.engine.kernels.lanes import (
    filled,
    load,
    magnitude,
    maximum,
    minimum,
    root,
    store,
    where,
)
from evofeat.engine.kernels.layout import SCATTER, instruction_at
from evofeat.engine.kernels.memory import ints, pointer_like
from evofeat.engine.matrix import LANES
from evofeat.engine.program import ABS, ADD, DIV, IF, LOG, MAX, MIN, MUL, SQRT, SQUARE, SUB


def interpret(output: Pointer, tape: int, length: int, n_rows: int, block_rows: int) -> float:
    """``output`` only gives the precision; the tape says where results go."""
    for start in range(0, n_rows, block_rows):
        stop = min(start + block_rows, n_rows)
        for i in range(length - 1, -1, -1):
            instruction = instruction_at(tape, i)
            if instruction.op == SCATTER:
                _scatter(output, instruction, start, stop)
            else:
                _apply(output, instruction, start, stop)
    return 0.0


@inlined
def _apply(like: Pointer, instruction: Record, start: int, stop: int) -> None:
    op = instruction.op
    out, o = pointer_like(like, instruction.out), instruction.out_mask
    a, x = pointer_like(like, instruction.a), instruction.a_mask
    b, y = pointer_like(like, instruction.b), instruction.b_mask
    if op == ADD:
        for i in range(start, stop, LANES):
            store(out, i & o, load(a, i & x) + load(b, i & y))
    elif op == SUB:
        for i in range(start, stop, LANES):
            store(out, i & o, load(a, i & x) - load(b, i & y))
    elif op == MUL:
        for i in range(start, stop, LANES):
            store(out, i & o, load(a, i & x) * load(b, i & y))
    elif op == DIV:
        for i in range(start, stop, LANES):
            divisor = load(b, i & y)
            store(out, i & o, where(divisor == 0, 0.0, load(a, i & x) / divisor))
    elif op == MIN:
        for i in range(start, stop, LANES):
            store(out, i & o, minimum(load(a, i & x), load(b, i & y)))
    elif op == MAX:
        for i in range(start, stop, LANES):
            store(out, i & o, maximum(load(a, i & x), load(b, i & y)))
    elif op == ABS:
        for i in range(start, stop, LANES):
            store(out, i & o, magnitude(load(a, i & x)))
    elif op == SQUARE:
        for i in range(start, stop, LANES):
            values = load(a, i & x)
            store(out, i & o, values * values)
    elif op == SQRT:
        for i in range(start, stop, LANES):
            store(out, i & o, root(magnitude(load(a, i & x))))
    elif op == LOG:
        for i in range(start, stop):
            out[i & o] = math.copysign(math.log1p(abs(a[i & x])), a[i & x])
    elif op == IF:
        c, z = pointer_like(like, instruction.c), instruction.c_mask
        for i in range(start, stop, LANES):
            store(out, i & o, where(load(a, i & x) > 0, load(b, i & y), load(c, i & z)))
    else:
        for i in range(start, stop, LANES):
            store(out, i & o, load(a, i & x))


@inlined
def _scatter(like: Pointer, instruction: Record, start: int, stop: int) -> None:
    out, mask = pointer_like(like, instruction.out), instruction.out_mask
    values, rows = pointer_like(like, instruction.a), ints(instruction.b)
    for i in range(start, stop, LANES):
        store(out, i & mask, filled(like, 0.0))
    entry = instruction.a_mask
    while entry < instruction.b_mask and rows[entry] < stop:
        out[rows[entry] & mask] = values[entry]
        entry += 1
    instruction.a_mask = entry
