"""A program as Python sees it, and its flat form in integer codes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evofeat import formula

Program = tuple[str | int | float, ...]
"""Tokens in prefix order: an operator's name, a matrix column's index, or a constant."""

OPERATORS = formula.EVOLVABLE
ARITY = {name: formula.OPERATORS[name].arity for name in OPERATORS}
ADD, SUB, MUL, DIV, MIN, MAX, IF = map(
    OPERATORS.index, ["add", "sub", "mul", "div", "min", "max", "if"]
)
ABS, SQUARE, SQRT, SLOG, EXP, LN, SIN, COS, TANH = map(
    OPERATORS.index, ["abs", "square", "sqrt", "slog", "exp", "ln", "sin", "cos", "tanh"]
)
LEAF, CONSTANT = len(OPERATORS), len(OPERATORS) + 1

# Sizes and depths are held in 16 and 8 bits, to keep a node at half a cache line.
MAX_SIZE = 16_000
MAX_DEPTH = 120

TOKEN = np.dtype([("code", "i4"), ("index", "i4")])


@dataclass(frozen=True)
class FlatPrograms:
    """Programs end to end: program ``i`` is ``tokens[starts[i]:starts[i + 1]]``."""

    tokens: np.ndarray
    starts: np.ndarray
    constants: np.ndarray


@dataclass(frozen=True)
class ProgramGraph:
    """Programs that share their subtrees, each known by the number of its root node."""

    nodes: np.ndarray
    constants: np.ndarray

    def __getitem__(self, root: int) -> Program:
        ops, *operands = (self.nodes[field] for field in ["op", "a", "b", "c"])
        tokens: list[str | int | float] = []
        waiting = [root]
        while waiting:
            node = waiting.pop()
            op, index = ops.item(node), operands[0].item(node)
            if op == LEAF:
                tokens.append(index)
            elif op == CONSTANT:
                tokens.append(self.constants.item(index))
            else:
                tokens.append(OPERATORS[op])
                waiting += [side.item(node) for side in operands[ARITY[OPERATORS[op]] - 1 :: -1]]
        return tuple(tokens)


_WHOLE = int, np.integer


def flatten(programs: Sequence[Program], n_leaves: int, pool: Sequence[float] = ()) -> FlatPrograms:
    """Encode programs for the kernels, which check nothing. Their constants follow ``pool``."""
    constants = list(pool)
    tokens = []
    for program in programs:
        _check(program, n_leaves)
        for token in program:
            if isinstance(token, str):
                tokens.append((OPERATORS.index(token), 0))
            elif isinstance(token, _WHOLE):
                tokens.append((LEAF, int(token)))
            else:
                tokens.append((CONSTANT, len(constants)))
                constants.append(token)
    starts = np.cumsum([0, *map(len, programs)], dtype=np.int64)
    return FlatPrograms(np.array(tokens, TOKEN), starts, np.array(constants, np.float64))


def _check(program: Program, n_leaves: int) -> None:
    depths: list[int] = []
    for token in reversed(program):
        if isinstance(token, str):
            if token not in ARITY or len(depths) < ARITY[token]:
                raise ValueError(f"Operator {token!r} is unknown or lacks operands in {program}.")
            depths.append(1 + max(depths.pop() for _ in range(ARITY[token])))
        elif isinstance(token, _WHOLE) and not 0 <= token < n_leaves:
            raise ValueError(f"Leaf {token} is not among the matrix's {n_leaves} columns.")
        else:
            depths.append(1)
    if len(depths) != 1:
        raise ValueError(f"{program} is not one whole program.")
    if depths[0] > MAX_DEPTH or len(program) > MAX_SIZE:
        raise ValueError(f"A program may have at most {MAX_SIZE} nodes and depth {MAX_DEPTH}.")
