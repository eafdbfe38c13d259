import numpy as np
from numpy.testing import assert_array_equal

from evofeat import Formula
from evofeat.formula import apply, column, from_prefix, weighted_sum
from evofeat.report.typesetting import LETTERS, MAX_WIDTH, split, typeset
from tests.formula.strategies import random_program

NAMES = ["mean_concave_points", "worst_radius", "texture_error"]


def test_a_short_formula_stays_whole():
    assert len(typeset(Formula.parse("a / (b + c)")).lines) == 1


def test_a_projection_gets_one_letter_however_often_it_occurs():
    projection = weighted_sum(np.linspace(1, 2, 20), (column(f"x{i}") for i in range(20)))
    whole, parts = split(apply("div", projection, apply("abs", projection)))
    assert (str(whole), parts) == ("𝐴 / abs(𝐴)", [projection])


def test_the_lettered_parts_fit_and_add_up_to_the_formula():
    rng = np.random.default_rng(0)
    n_split = 0
    for _ in range(40):
        formula = from_prefix(random_program(rng, 4), [column(name) for name in NAMES])
        X = {name: rng.normal(size=5) for name in NAMES}
        whole, parts = split(formula)
        for letter, part in zip(LETTERS, parts, strict=False):
            X[letter] = part(X)
        assert_array_equal(whole(X), formula(X))
        assert typeset(formula).width <= MAX_WIDTH + 4
        n_split += bool(parts)
    assert n_split > 10


def test_a_huge_formula_is_left_as_text():
    assert typeset(weighted_sum([2.0] * 500, (column(f"x{i}") for i in range(500)))) is None
