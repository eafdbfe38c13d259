"""Puts one formula in the place of the plain model, where that formula is the table's law.

A law never replaces a model that would predict better. Unless the user asked for a law, it must
also leave next to nothing unexplained, so that a table of ordinary measurements keeps the effects
that say how each of them acts.
"""

import warnings
from dataclasses import replace

import numpy as np

from evofeat.arrays import FloatArray
from evofeat.engine.forms import FUNCTIONS
from evofeat.errors import EvofeatWarning
from evofeat.fitting.losses import Outcome
from evofeat.fitting.problem import Problem
from evofeat.formula import Curve, Formula, Input, Lookup, apply, column, fold, is_missing
from evofeat.formula.trends import required_sign
from evofeat.model.fitted import Model
from evofeat.search.laws import noise, preparing
from evofeat.search.laws.finding import QUICK, THOROUGH, Finder
from evofeat.search.laws.groups import groups_in
from evofeat.search.laws.least_squares import Rows, finished, refitted
from evofeat.search.laws.modelling import model_of_classes, model_of_law
from evofeat.search.laws.numbers import laws_of_numbers
from evofeat.search.laws.rounding import PLAIN
from evofeat.search.options import Options, ranges_of
from evofeat.table import Table

_SEARCH_ROWS, _FITTED_ROWS = 2000, 20_000
_LEAST_ROWS = 5
# Of the loss: what effects may leave where a law is worth a look.
_PROMISING_NUMBERS, _PROMISING_CLASSES = 0.03, 0.3
# Of the strongest effect's importance. A weaker one may be chance, or mend another's shape.
_SLIGHT = 0.05
# Of the variance, or of the rows outside the largest class: what a law may get wrong.
_LAWFUL_NUMBERS, _LAWFUL_CLASSES = 0.02, 0.005
# With fewer rows outside the largest class for each node, a perfect formula is more likely luck.
_LABELS_PER_NODE = 20
# In nats: what a law may trail by, as the two fits differ by this much by chance.
_TIE = 3.0
_LOSSES = ("log_loss", "squared_error", "poisson", "gamma")


@np.errstate(all="ignore")
def with_law(problem: Problem, options: Options, plain: Model) -> Model:
    """``plain``, or the model of a law that describes the table as well."""
    if not _suits_a_law(problem, options):
        return plain
    if not (options.is_scientific or _is_promising(problem, options, plain)):
        return plain
    rows = preparing.some_rows(
        problem.outcome, np.arange(len(problem.y)), _FITTED_ROWS, problem.rng
    )
    table, sample = problem.table.take(rows), problem.outcome.take(rows)
    lawful = _LAWFUL_NUMBERS if sample.is_numeric else _LAWFUL_CLASSES
    for model, nats in _models(problem, options, plain, table, sample):
        own, rival = _predictions(model, table), _predictions(plain, table)
        is_lawful = options.is_scientific or _share_wrong(sample, own) <= lawful
        lead = _expected_nats(sample, rival, plain) - _expected_nats(sample, own, model)
        gain = _expected_nats(sample, _baseline(sample), None) - _expected_nats(sample, own, None)
        if is_lawful and lead > -_TIE and gain > nats and _keeps_directions(model, options, table):
            return model
    return replace(plain, lacks_law=options.is_scientific)


def _suits_a_law(problem: Problem, options: Options) -> bool:
    """A law is the whole of a mean, or of the classes' score."""
    is_free = options.search and not options.formulas and options.terms in ("plain", "free")
    return is_free and problem.outcome.loss.name in _LOSSES and not problem.offsets.named


def _is_promising(problem: Problem, options: Options, plain: Model) -> bool:
    """Whether the effects leave little, and their columns are numbers that one formula can hold."""
    assert plain.training is not None
    first, last = plain.training.steps[0], plain.training.steps[-1]
    share = _PROMISING_NUMBERS if problem.outcome.is_numeric else _PROMISING_CLASSES
    names = {name for quantity in _quantities(plain) for name in quantity.columns}
    return (
        last.loss <= share * first.loss
        and all(plain.schema[name].kind == "number" for name in names)
        and 0 < 3 * len(names) - 2 <= _most_nodes(problem.outcome, options)
    )


def _quantities(plain: Model) -> list[Formula]:
    """What each effect that is not slight is about, which for a pair is a product."""
    least = _SLIGHT * max((effect.importance for effect in plain.effects), default=0)
    strong = (effect.subjects for effect in plain.effects if effect.importance >= least)
    return [apply("mul", *own) if len(own) == 2 else own[0] for own in strong]


def _most_nodes(outcome: Outcome, options: Options) -> int:
    if outcome.is_numeric:
        return options.max_size
    n_labels = len(outcome.y) - int(np.bincount(outcome.y).max())
    return min(options.max_size, n_labels // _LABELS_PER_NODE)


def _models(
    problem: Problem, options: Options, plain: Model, table: Table, sample: Outcome
) -> list[tuple[Model, float]]:
    """The likeliest first, each with the nats that describe its form."""
    names = [c.name for c in table.schema.columns if c.kind == "number" and not c.set_aside]
    if not options.is_scientific:
        names = [name for name in names if name in plain.used_columns]
    if not names or problem.control.expired or sample.loss.n_scores > preparing.MOST_CLASSES:
        return []
    rows = preparing.some_rows(sample, np.arange(len(sample.y)), _SEARCH_ROWS, problem.rng)
    useful = preparing.useful_columns(_with_gaps(table, names, rows), sample.take(rows))
    names = [names[i] for i in useful]
    complete = np.flatnonzero(np.isfinite(_with_gaps(table, names, None)).all(axis=0))
    rows = preparing.some_rows(sample, complete, _SEARCH_ROWS, problem.rng)
    if not names or len(rows) < _LEAST_ROWS or not np.ptp(sample.y[rows]):
        return []
    effort = THOROUGH if options.is_scientific else QUICK
    rest = options, _most_nodes(sample, options), problem.control, problem.rng
    finder = Finder(table.schema, names, _quantities(plain), *rest)
    if not sample.is_numeric:
        found = finder.laws(_with_gaps(table, names, rows), sample.take(rows), effort)[0]
        return [(model_of_classes(problem, own.law), own.own_nats) for own in found[:2]]
    every = Rows(table, sample.y, sample.weights)
    searched = every.take(rows)
    groups = groups_in(searched, plain.used_columns) if options.is_scientific else {}
    found, models = laws_of_numbers(finder, searched, groups, effort), []
    for law, _, _ in found if options.is_scientific else found[:1]:
        usable = every.take(every.is_complete(law.form) & np.isfinite(every.outputs(law)))
        sizes = np.abs(usable.misses(law))
        is_tame = (sizes <= noise.tamed(sizes)) | (sizes < noise.WILD * law.noise.size)
        usable = usable.take(is_tame)
        law = law._replace(n_left_out=len(every.y) - len(usable.y))
        models.append(model_of_law(problem, finished(refitted(law, usable), usable, PLAIN)))
    if not models or not models[0].law:
        return []
    best = replace(models[0], law=models[0].law._replace(alternatives=tuple(models[1:])))
    return [(best, found[0].own_nats)]


def _with_gaps(table: Table, names: list[str], rows: np.ndarray | None) -> FloatArray:
    """Columns by rows, with NaN in blank cells."""
    columns = [table.values(column(name), rows) for name in names]
    for i, name in enumerate(names):
        if table.schema[name].has_gaps:
            columns[i] = np.where(table.values(is_missing(name), rows), np.nan, columns[i])
    return np.array(columns, ndmin=2)


def _keeps_directions(model: Model, options: Options, table: Table) -> bool:
    assert model.head is not None
    formula = model.terms[0].formula
    sign = required_sign(formula, options.monotone, ranges_of([formula], table))
    if sign is not None and sign * model.head.weights[0][0] >= 0:
        return True
    warnings.warn(
        f"A law in {formula} fits these rows, but monotonic_cst rules it out: for some values of "
        "its columns it may go the wrong way. Drop the constraint to get the law.",
        EvofeatWarning,
        stacklevel=2,
    )
    return False


def _predictions(model: Model, table: Table) -> FloatArray:
    """Numbers, or rows by the probabilities of the classes."""
    assert model.head is not None
    values = model.term_values(table)
    return model.head.numbers(values) if model.classes is None else model.head.probabilities(values)


def _baseline(outcome: Outcome) -> FloatArray:
    y, weights = outcome.y, outcome.weights
    if outcome.is_numeric:
        return np.full(len(y), np.median(y))
    return np.tile(np.bincount(y, weights) / weights.sum(), (len(y), 1))


def _share_wrong(outcome: Outcome, predictions: FloatArray) -> float:
    y, weights = outcome.y, outcome.weights
    if outcome.is_numeric:
        centred = y - np.average(y, weights=weights)
        return float((y - predictions) ** 2 @ weights / (centred**2 @ weights))
    wrong = (predictions.argmax(axis=1) != y) @ weights
    return float(wrong / (weights.sum() - np.bincount(y, weights).max()))


def _expected_nats(outcome: Outcome, predictions: FloatArray, model: Model | None) -> float:
    """The negative log-likelihood of as many new rows, by Akaike's corrected criterion."""
    y, weights, n_rows = outcome.y, outcome.weights / outcome.weights.mean(), len(outcome.y)
    if outcome.is_numeric:
        own = min(
            noise.nats(each, y, predictions, weights, is_robust=True)
            for each in noise.noises_for(y)
        )
    else:
        own = float(-np.log(predictions[np.arange(n_rows), y] + 1e-12) @ weights)
    n_numbers = 0
    if model is not None:
        n_numbers = sum(_n_functions(term.formula) for term in model.terms)
    if model is not None and model.law is not None:
        n_numbers += len(model.law.constants)
    elif model is not None and model.head is not None:
        n_numbers += sum(_n_numbers(term.formula) for term in model.terms)
        n_numbers += int(np.count_nonzero(model.head.weights)) + 1
    return own + n_numbers * n_rows / max(n_rows - n_numbers - 1, 1)


def _n_functions(formula: Formula) -> int:
    """Each was chosen to suit the rows, as a knot's place is."""
    return fold(formula, lambda _: 0, lambda _: 0, lambda name, own: sum(own) + (name in FUNCTIONS))


def _n_numbers(formula: Formula) -> int:
    """Those that were fitted, less the one that its weight stands for."""

    def of_leaf(leaf: Input) -> int:
        return len(set(leaf.numbers)) - 1 if isinstance(leaf, Lookup) else 0

    def of_operator(operator: object, counts: list[int]) -> int:
        # An inner knot has a place as well as a value.
        return sum(counts) + (2 * (len(operator.knots) - 2) if isinstance(operator, Curve) else 0)

    return fold(formula, of_leaf, lambda _: 1, of_operator)
