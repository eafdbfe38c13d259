"""Plainer programs that may draw the same boundary as a given one.

None of them need have the same values, so the caller must test each.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from evofeat.engine import ARITY, Program

_ONE: Program = (1.0,)


def plainly_written(program: Program, often_zero: np.ndarray, functions: Sequence[str]) -> Program:
    """Without two tricks that evolution likes and readers do not.

    Dividing by a leaf that is often zero is a way to multiply by an indicator, and a square of a
    square is a way to pick out the largest values, for which there are thresholds.
    """
    steps = list(program)
    for start in reversed(range(len(program))):
        if program[start] == "div" and "mul" in functions:
            divisor = _operands(program, start)[1][0]
            if isinstance(divisor, int) and often_zero[divisor]:
                steps[start] = "mul"
        elif program[start : start + 2] == ("square", "square"):
            del steps[start]
    return tuple(steps)


def plainer_variants(program: Program) -> Iterator[Program]:
    yield from _shortened(program)
    numerator, denominator = _as_fraction(program)
    if denominator is not _ONE:
        yield numerator
        yield denominator
        yield ("sub", *numerator, *denominator)
        yield ("div", *numerator, *denominator)


def _operands(program: Program, start: int) -> list[Program]:
    """Those of the step at ``start``; a leaf has none."""
    operands: list[Program] = []
    first, n_open = start + 1, 1
    for position, step in enumerate(program[first:], first):
        if len(operands) == _arity(program[start]):
            break
        n_open += _arity(step) - 1
        if not n_open:
            operands.append(program[first : position + 1])
            first, n_open = position + 1, 1
    return operands


def _arity(step: str | int | float) -> int:
    return ARITY[step] if isinstance(step, str) else 0


def _shortened(program: Program) -> Iterator[Program]:
    """With one operator replaced by one of its operands."""
    for start in range(len(program)):
        operands = _operands(program, start)
        end = start + 1 + sum(map(len, operands))
        for operand in operands:
            yield (*program[:start], *operand, *program[end:])


def _as_fraction(program: Program) -> tuple[Program, Program]:
    """Over a common denominator: ``a / b - c`` is ``a - c * b`` over ``b``."""
    operator = program[0]
    if operator not in ("add", "sub", "mul", "div"):
        return program, _ONE
    (a, b), (c, d) = map(_as_fraction, _operands(program, 0))
    if operator == "mul":
        return _product(a, c), _product(b, d)
    if operator == "div":
        return _product(a, d), _product(b, c)
    return (operator, *_product(a, d), *_product(c, b)), _product(b, d)


def _product(a: Program, b: Program) -> Program:
    # By identity, because the leaf 1 equals the constant 1.0.
    return b if a is _ONE else a if b is _ONE else ("mul", *a, *b)
