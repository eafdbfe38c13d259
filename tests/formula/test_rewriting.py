import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_array_equal

from evofeat import Formula
from evofeat.formula import column, equals, from_prefix, simplify
from tests.formula.strategies import EVERYDAY, EXTREME, named_anyhow, random_program, rows


@pytest.mark.parametrize(
    ("formula", "simplified"),
    [
        ("a + (b - b)", "a"),
        ("a * b - b * a", "0"),
        ("a / (b - b) + c", "c"),
        ("1 * a / 1", "a"),
        ("(a + b) * (b + a)", "(a + b)^2"),
        ("a - -b", "a + b"),
        ("a + -2", "a - 2"),
        ("-(a - b)", "b - a"),
        ("(2 + 3) * a", "5 * a"),
        ("abs(abs(-a)^2)", "a^2"),
        ("max(a, -a)", "abs(a)"),
        ("min(a, max(b, a))", "a"),
        ("max(max(a, 0), 0)", "max(a, 0)"),
        ("max(a^2, -1)", "a^2"),
        ("if(abs(a) + 1 > 0, b, c)", "b"),
        ("if(a > 0, b, b)", "b"),
        ("is_missing(a) * is_missing(a)", "is_missing(a)"),
        ("a + (b - c)", "b - c + a"),
        ("a * (b / c)", "b / c * a"),
    ],
)
def test_identities_are_used(formula, simplified):
    assert str(simplify(Formula.parse(formula))) == simplified


@pytest.mark.parametrize("text", ["a / a", "a * b / b", "a + b - b", "sqrt(a)^2", "1 / 3 * a"])
def test_what_only_holds_on_paper_is_left_alone(text):
    assert str(simplify(Formula.parse(text))) == text


@pytest.mark.parametrize("seed", range(4))
def test_no_value_ever_changes(seed):
    rng = np.random.default_rng(seed)
    X = rows(EVERYDAY + EXTREME)
    leaves = [column("a"), column("b"), equals("c", 1)]
    n_shortened = 0
    for _ in range(250):
        program = random_program(rng, 2 + seed, constants=[0.0, 1.0, -1.0, 0.1, 2.0, 1e302])
        formula = from_prefix(program, leaves)
        simpler = simplify(formula)
        assert_array_equal(simpler(X), formula(X), err_msg=f"{formula} became {simpler}")
        assert simpler.size <= formula.size
        n_shortened += simpler.size < formula.size
    assert n_shortened > 50


@given(named_anyhow)
def test_simplifying_twice_gains_nothing(formula):
    once = simplify(formula)
    assert simplify(once) == once
