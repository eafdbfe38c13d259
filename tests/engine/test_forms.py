"""The kernel that fits a formula's constants, against NumPy."""

import numpy as np
import pytest

from evofeat.engine import form_fitter
from evofeat.engine.forms import FUNCTIONS, Call, Factor, FlatForm, Freedom, Term

PLAIN = {"bracket": np.positive, "abs": np.abs, "ln": np.log}
COLUMNS = np.random.default_rng(0).uniform(0.5, 2, (3, 203))


def value(form):
    def base(of):
        if isinstance(of, Call):
            return (PLAIN.get(of.function) or getattr(np, of.function))(value(of.terms))
        return COLUMNS[of]

    return sum(
        weight * np.prod([np.ones(203), *(base(of) ** power for of, power, _ in factors)], axis=0)
        for weight, factors in form
    )


def example(function, weight=0.4, power=1.5):
    inner = Call(function, (Term(weight, (Factor(0), Factor(1, -1.0))), Term(0.3)))
    return Term(2.0, (Factor(2, power, Freedom.FREE), Factor(inner))), Term(-1.0)


def fitter(targets):
    return form_fitter(COLUMNS, targets, np.zeros(203), np.ones(203), 1e-20)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_outputs_and_derivatives_match_numpy(function):
    flat = FlatForm(example(function))
    found = fitter(np.zeros(203)).derivatives(flat, Freedom.FREE)
    before = value(example(function))
    np.testing.assert_allclose(found.output, before, atol=1e-9)
    for at in np.flatnonzero(flat.freedom <= Freedom.FREE):
        flat.numbers[at] += 1e-7
        slope = (value(flat.calls()[-1].terms) - before) / 1e-7
        flat.numbers[at] -= 1e-7
        np.testing.assert_allclose(found.by_number[at], slope, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_fit_finds_the_constants_again(function):
    truth, flat = value(example(function)), FlatForm(example(function, weight=0.5, power=1.2))
    assert fitter(truth).fit(flat, Freedom.FREE, 100, 1e-12) < 1e-8
    np.testing.assert_allclose(value(flat.calls()[-1].terms), truth, atol=1e-4)
