import pickle

import pytest
from hypothesis import given, settings

from evofeat import Formula
from evofeat.formula import MAX_DEPTH, MAX_SIZE, apply, column, postfix, weighted_sum
from evofeat.formula.lexer import MAX_TEXT_LENGTH, Words
from tests.formula.strategies import named_anyhow


@settings(max_examples=300)
@given(named_anyhow)
def test_what_is_printed_parses_to_the_same_formula(formula):
    text = str(formula)
    assert text.isprintable()
    assert Formula.parse(text) == formula
    assert pickle.loads(pickle.dumps(formula)) == formula


def without_each_pair_of_brackets(text):
    words, opened = Words(text), []
    while (word := words.take()).kind != "end":
        if word.kind == "(":
            opened.append(word.start)
        elif word.kind == ")":
            start = opened.pop()
            yield f"{text[:start]} {text[start + 1 : word.start]} {text[word.start + 1 :]}"


@settings(max_examples=300)
@given(named_anyhow)
def test_every_bracket_is_needed(formula):
    for shorter in without_each_pair_of_brackets(str(formula)):
        try:
            other = Formula.parse(shorter)
        except ValueError:
            continue
        assert other != formula, shorter


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("((a)+(b*c))", "a + b * c"),
        ("a-(b-c)", "a - (b - c)"),
        ("(a/b)/c", "a / b / c"),
        ("a**2", "a^2"),
        ("(-2)^2", "(-2)^2"),
        ("0 - a*b", "-a * b"),
        ("1.50e+00*`a`", "1.5 * a"),
        ('(sex=="f")*`height (m)`', '(sex == "f") * `height (m)`'),
        ("if(a-b>0,min(a,b),is_missing(größe))", "if(a - b > 0, min(a, b), is_missing(größe))"),
        ("code == 9007199254740993", "code == 9007199254740993"),
    ],
)
def test_printing_is_canonical(written, printed):
    assert str(Formula.parse(written)) == printed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "at its end: expected a column"),
        ("a +", "at its end"),
        ("(a", r"expected '\)'"),
        ("petal width", "needs backticks"),
        ("a.b", "in backticks"),
        ("`a", "never closed"),
        ("exp(a)", "the functions are abs, if"),
        ("a^3", "expected '2'"),
        ("1e999", "too large"),
        ('a + b == "x"', "compares one column"),
        (r"`a\q`", "unknown escape"),
        ("__import__('os')", "backticks|the functions are"),
    ],
)
def test_bad_text_is_refused_with_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        Formula.parse(text)


def test_the_deepest_formula_allowed_survives_the_round_trip():
    formula = column("a")
    for _ in range(MAX_DEPTH - 1):
        formula = apply("div", column("b"), formula)
    assert Formula.parse(str(formula)) == formula
    with pytest.raises(ValueError, match="levels deep"):
        apply("abs", formula)


@pytest.mark.parametrize("opening", ["(", "abs(", "a/("])
def test_deep_text_is_refused_before_the_rest_is_read(opening):
    with pytest.raises(ValueError, match=f"at most {MAX_DEPTH} levels"):
        Formula.parse(opening * 1_000_000 + "`never closed")


def test_long_text_is_refused_unread():
    with pytest.raises(ValueError, match="characters"):
        Formula.parse("`" * (MAX_TEXT_LENGTH + 1))


def test_too_many_nodes_are_refused():
    with pytest.raises(ValueError, match=f"{MAX_SIZE:,} nodes"):
        postfix.check_limits([1.0] * (MAX_SIZE + 1))


def test_a_projection_on_many_columns_is_one_level():
    columns = [column(f"x{number}") for number in range(5_000)]
    projection = weighted_sum([0.5, -2.0] * 2_500, columns)
    assert str(projection).startswith("0.5 * x0 - 2 * x1 + 0.5 * x2")
    assert Formula.parse(str(projection)) == projection


@pytest.mark.parametrize(
    ("text", "advice"), [("city == 'Oslo'", "double quotes"), ('city = "Oslo"', "compare with ==")]
)
def test_habits_from_sql_get_the_right_advice(text, advice):
    with pytest.raises(ValueError, match=advice):
        Formula.parse(text)
