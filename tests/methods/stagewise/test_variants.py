import numpy as np

from evofeat.formula import column, from_prefix
from evofeat.methods.stagewise.variants import plainer_variants, plainly_written

LEAVES = [column(name) for name in "abcd"]


def variants(*program):
    return {str(from_prefix(each, LEAVES)) for each in plainer_variants(program)}


def test_each_operator_can_give_way_to_an_operand():
    assert variants("min", "abs", 0, "add", 1, 2) == {
        "abs(a)",
        "b + c",
        "min(a, b + c)",
        "min(abs(a), b)",
        "min(abs(a), c)",
    }


def test_denominators_are_cleared():
    assert "a * b - d * c" in variants("sub", "mul", "div", 0, 2, 1, 3)
    assert "a * c - b * d" in variants("div", "div", 0, 1, "div", 3, 2)


def test_the_second_leaf_is_not_taken_for_the_constant_one():
    assert "a - b" in variants("div", 0, 1)


def test_dividing_by_an_indicator_and_squaring_twice_are_undone():
    program = ("add", "div", 0, 1, "square", "square", "square", "div", 1, 0)
    often_zero = np.array([False, True])
    plain = plainly_written(program, often_zero, ["add", "mul", "div", "square"])
    assert plain == ("add", "mul", 0, 1, "square", "div", 1, 0)
    assert "mul" not in plainly_written(program, often_zero, ["add", "div", "square"])
