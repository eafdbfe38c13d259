"""Turns a program into the few instructions that its cached subtrees leave to be done.

A subtree goes to the cache once several programs have asked for it. Until then it is computed in
a register: most subtrees die with their first program, and writing to memory is the dearer part.
"""

import numpy as np

from evofeat.engine.kernels.compiling import Record, inlined, separate
from evofeat.engine.kernels.layout import (
    NO_SLOT,
    NOTHING,
    SCATTER,
    RunState,
    instruction_at,
    node_at,
    pending_at,
    slot_at,
)
from evofeat.engine.kernels.memory import longs
from evofeat.engine.matrix import LANES
from evofeat.engine.program import CONSTANT, LEAF

_WHOLE_COLUMN = -1
_EVICTION_TRIES = 32
_DEMANDS_WORTH_CACHING = 4
# One operator on two leaves is quicker to compute than to fetch.
_SIZE_WORTH_CACHING = 4


@inlined
def _claim_slot(run: RunState, number: int) -> None:
    """Clock eviction: the hand passes over a slot that was used since it last came by."""
    for _ in range(min(run.n_slots, _EVICTION_TRIES)):
        run.clock_hand = run.clock_hand + 1 if run.clock_hand + 1 < run.n_slots else 0
        slot = slot_at(run.slots, run.clock_hand)
        if slot.used != run.stamp and not slot.wanted_again:
            evicted = node_at(run.nodes, slot.node)
            evicted.slot, evicted.demands = NO_SLOT, 0
            node_at(run.nodes, number).slot = run.clock_hand
            slot.node = number
            return
        slot.wanted_again = False


@inlined
def _slot_address(run: RunState, node: Record) -> int:
    return run.cache + node.slot * run.n_rows * run.item_size


@inlined
def _ready(run: RunState, node: Record) -> tuple[int, int]:
    """The address and mask of an output that needs no computing, or zeros."""
    if node.op == LEAF and not run.is_sparse:
        return run.values + node.a * run.n_rows * run.item_size, _WHOLE_COLUMN
    if node.op == CONSTANT:
        return run.constants + node.a * LANES * run.item_size, 0
    if node.slot != NO_SLOT:
        slot = slot_at(run.slots, node.slot)
        # A slot claimed earlier in this plan is filled later in the tape's run.
        if slot.written != run.stamp and slot.n_rows >= run.rows_wanted:
            slot.used, slot.wanted_again = run.stamp, True
            return _slot_address(run, node), _WHOLE_COLUMN
    return 0, 0


@separate
def plan(run: RunState, root: int, n_rows: int) -> int:
    """Write the tape, root first, to be run from its end. Returns its length."""
    run.stamp += 1
    run.rows_wanted = n_rows
    address, mask = _ready(run, node_at(run.nodes, root))
    if address:
        copy = instruction_at(run.tape, 0)
        copy.op, copy.out, copy.out_mask = LEAF, run.output, _WHOLE_COLUMN
        copy.a, copy.a_mask = address, mask
        return 1

    job = pending_at(run.pending, 0)
    job.node, job.out, job.out_mask, job.free_register = root, run.output, _WHOLE_COLUMN, 0
    n_pending, length = 1, 0
    while n_pending:
        n_pending -= 1
        job, instruction = pending_at(run.pending, n_pending), instruction_at(run.tape, length)
        length += 1
        node, register = node_at(run.nodes, job.node), job.free_register
        instruction.op, instruction.out, instruction.out_mask = node.op, job.out, job.out_mask
        if node.op == LEAF:
            starts = longs(run.sparse_starts)
            instruction.op, instruction.a, instruction.b = SCATTER, run.values, run.sparse_rows
            instruction.a_mask, instruction.b_mask = starts[node.a], starts[node.a + 1]
            continue
        # The last operand is computed first, so it takes the lowest register.
        if node.c != NOTHING:
            instruction.c, instruction.c_mask, n_pending, register = _operand(
                run, np.int64(node.c), n_pending, register
            )
        if node.b != NOTHING:
            instruction.b, instruction.b_mask, n_pending, register = _operand(
                run, np.int64(node.b), n_pending, register
            )
        instruction.a, instruction.a_mask, n_pending, register = _operand(
            run, np.int64(node.a), n_pending, register
        )
    return length


@inlined
def _operand(
    run: RunState, number: int, n_pending: int, register: int
) -> tuple[int, int, int, int]:
    """Where an operand will be, then the new count of pending jobs and next free register."""
    node = node_at(run.nodes, number)
    address, mask = _ready(run, node)
    if address:
        return address, mask, n_pending, register
    job = pending_at(run.pending, n_pending)
    job.node, job.free_register = number, register
    node.demands = min(node.demands + 1, _DEMANDS_WORTH_CACHING)
    is_wanted = node.demands == _DEMANDS_WORTH_CACHING and node.size >= _SIZE_WORTH_CACHING
    if is_wanted and node.slot == NO_SLOT:
        _claim_slot(run, number)
    if node.slot != NO_SLOT and slot_at(run.slots, node.slot).written != run.stamp:
        slot = slot_at(run.slots, node.slot)
        slot.written, slot.used, slot.n_rows = run.stamp, run.stamp, run.rows_wanted
        job.out, job.out_mask = _slot_address(run, node), _WHOLE_COLUMN
        return job.out, job.out_mask, n_pending + 1, register
    job.out = run.registers + register * run.block_rows * run.item_size
    job.out_mask = run.block_rows - 1
    return job.out, job.out_mask, n_pending + 1, register + 1
