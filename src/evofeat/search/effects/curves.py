"""Writes a fitted curve as a person would: a line, a logarithm, a step, or a few knots."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from evofeat.arrays import FloatArray, IntArray
from evofeat.fitting.compiled import kernels
from evofeat.fitting.design import Strands
from evofeat.fitting.linear import upper_root
from evofeat.formula import (
    Curve,
    Formula,
    apply,
    column,
    constant,
    curve,
    date_constant,
    evaluate,
    is_missing,
    operators_in,
    split,
    weighted_sum,
)
from evofeat.formula.constants import Date
from evofeat.search.effects import tuning
from evofeat.search.effects.rounding import decimals, within
from evofeat.search.effects.shapes import Shape, Target
from evofeat.search.effects.variables import Points, Quantity
from evofeat.search.options import Options

_SHOWN_KNOTS = 8
Writer = Callable[[Formula], Formula]


class Use(NamedTuple):
    """What a shape is wanted for."""

    options: Options
    is_factor: bool = False
    """Of a pair, so that it must have a mean of zero and no weight of its own."""
    carries_on: bool = False


class _Option(NamedTuple):
    shape: Shape
    values: FloatArray
    """On the rows, with its weight and the constant that goes with it."""
    n_prices: float
    """In knots."""


def simplest_curve(quantity: Quantity, knots: FloatArray, target: Target, use: Use) -> Shape | None:
    """The shape whose distance from the target and whose price are least together."""
    price = tuning.KNOT_PRICE * target.scale
    gaps = None if use.is_factor else quantity.gaps
    measured = target if gaps is None else target._replace(weights=target.weights * (1 - gaps))
    pulls = target.residuals if gaps is None else target.residuals * (1 - gaps)
    options = _short_formulas(quantity, knots, measured, use)
    if {"min", "max"} <= use.options.operators and len(quantity.distinct) > 2 - (gaps is not None):
        options = chain(options, _knotted(quantity, knots, measured, use))
    best, least = None, np.inf
    for shape, values, n_prices in options:
        cost = measured.cost(values) + n_prices * price
        if shape.has_weight:
            # Knots only approach a logarithm, which may be nearer to the rows than the target is.
            cost += min(0, float(pulls @ (measured.values - values)))
        if cost < least:
            whole = shape if gaps is None else _with_gap(shape, values, quantity, target)
            if whole and whole.formula.size <= use.options.max_size:
                best, least = whole, cost
    return best


def _short_formulas(
    quantity: Quantity, knots: FloatArray, target: Target, use: Use
) -> Iterator[_Option]:
    low, high = float(knots[0]), float(knots[-1])
    reach = within(high - low, (high - low) / 20) * (use.carries_on and len(quantity.distinct) > 2)
    origin = 0.0
    if use.is_factor:
        origin = within(float(quantity.values.mean()), float(quantity.values.std()) / 50)
    elif quantity.is_date:
        origin = low
    writers: list[tuple[Writer, float, float]] = [
        (
            partial(_from, origin, quantity.is_date, use.options),
            low - reach,
            1.5 + use.is_factor / 2,
        )
    ]
    if len(quantity.distinct) > 3 and not (use.is_factor or quantity.is_date) and low >= 0:
        if low > 0:
            writers.append((partial(apply, "ln"), max(low - reach, low / 2 if reach else low), 2))
        elif not (quantity.distinct % 1).any():
            writers.append((lambda q: apply("ln", apply("add", q, constant(1))), 0.0, 2.5))
        for name in ("sqrt", "square") if not quantity.direction else ():
            writers.append((partial(apply, name), max(low - reach, 0.0), 2.5))
    places = np.union1d(quantity.knots(_SHOWN_KNOTS)[1:-1], [low, high])
    for write, least, n_prices in writers:
        if operators_in(write(column("x"))) <= use.options.operators:
            limits = _tidy(least), _tidy(high + reach)
            shape = Shape(write(quantity.measure), _of(write), places, 1.0, True, limits)
            yield from _weighted(shape, quantity, target, n_prices)


def _from(origin: float, is_date: bool, options: Options, measure: Formula) -> Formula:
    if not origin:
        return measure
    if (origin > 0 or is_date) and "sub" in options.operators:
        return apply("sub", measure, (date_constant if is_date else constant)(origin))
    return apply("add", measure, constant(-origin))


def _of(write: Writer) -> Callable[[Points], FloatArray]:
    formula = write(column("x"))
    return lambda points: evaluate(formula, lambda _: points.values)


def _tidy(number: float) -> float:
    return float(f"{number:.12g}")


def _weighted(shape: Shape, quantity: Quantity, target: Target, price: float) -> Iterator[_Option]:
    """By least squares, unless that goes against the quantity's direction."""
    values, weights = shape.at(quantity.points), target.weights / target.weights.sum()
    peak = float(values.max() - values.min()) or 1.0
    centred = (values - values @ weights) / peak
    weighted = centred * weights
    if (variance := centred @ weighted) > 0:
        slope = float(weighted @ target.values / variance)
        if slope * quantity.direction >= 0:
            fitted = target.values @ weights + slope * centred
            yield _Option(shape._replace(weight=slope / peak), fitted, price)


def _knotted(quantity: Quantity, knots: FloatArray, target: Target, use: Use) -> Iterator[_Option]:
    hats = Strands.of_knots(quantity.values, knots)
    gram, rises = hats.products(hats, target.weights[None])[0], np.diff(np.eye(len(knots)), axis=0)
    # Only so that a knot with no rows near it follows its neighbours.
    gram += 1e-9 * gram.trace() * rises.T @ rises
    pull, counts = hats.sums(np.array([target.weights * target.values, np.ones(hats.n_rows)]))
    kept = knots[_needed(knots, _solved(gram, pull, quantity.direction), gram, target.scale)]
    coarse = np.array([np.interp(knots, kept, peak) for peak in np.eye(len(kept))])
    values = _solved(coarse @ gram @ coarse.T, coarse @ pull, quantity.direction)
    level = float(values @ coarse @ counts / counts.sum())
    values = decimals(values - level, min(target.step, np.ptp(values) / 4))
    # A constraint, or rounding, can leave flat stretches that need no knots.
    rises = np.diff(values, prepend=values[:1], append=values[-1:]) != 0
    if not (is_needed := rises[1:] | rises[:-1]).any():
        if quantity.gaps is None:
            return
        is_needed[[0, -1]] = True
    kept, values = kept[is_needed], values[is_needed]
    places = np.union1d(kept, knots[[0, -1]])
    between = (kept[0] < quantity.distinct) & (quantity.distinct < kept[-1])
    slack = (kept[-1] - kept[0]) / 100
    between &= (quantity.distinct - kept[0] > slack) & (kept[-1] - quantity.distinct > slack)
    if len(kept) == 2 and not (between.any() or use.is_factor) and "gt" in use.options.operators:
        cut = quantity.cut_between(*kept.tolist())
        write = partial(_above, (date_constant if quantity.is_date else constant)(cut))
        limits = float(knots[0]), float(knots[-1])
        step = Shape(write(quantity.measure), _of(write), places, 1.0, True, limits)
        yield from _weighted(step, quantity, target, 2.0)
    written = curve(quantity.measure, _as_dates(kept) if quantity.is_date else kept, values)
    n_prices = float(_knot_prices(len(kept)).sum()) + 0.5
    shape = Shape(written, lambda points: np.interp(points.values, kept, values), places)
    yield _Option(shape, level + hats.scores(np.interp(knots, kept, values)[None])[0], n_prices)


def _above(cut: Formula, measure: Formula) -> Formula:
    return apply("gt", measure, cut)


def _as_dates(knots: FloatArray) -> list[float]:
    """Unless they are not whole seconds, which is all that a date can show."""
    dates = [Date.nearest(knot) for knot in knots.tolist() if abs(knot) < 700_000]
    return [*dates] if dates == knots.tolist() else knots.tolist()


def _solved(gram: FloatArray, pull: FloatArray, direction: int) -> FloatArray:
    values = np.linalg.solve(gram, pull).astype(np.float64)
    if not direction or (direction * np.diff(values) >= 0).all():
        return values
    # Isotonic regression: a free level, and rises that are not negative.
    sums = np.c_[-np.ones(len(pull)), np.tri(len(pull))] * direction
    root = upper_root(gram / gram.trace())
    unit = np.abs(values).max()
    return unit * sums @ nnls(root @ sums, root @ values / unit, maxiter=100 * len(pull))[0]


def _knot_prices(count: int) -> FloatArray:
    return np.where(np.arange(count) < tuning.MANY_KNOTS, 1.0, tuning.MANY_KNOTS_FACTOR)


def _needed(knots: FloatArray, values: FloatArray, gram: FloatArray, scale: float) -> IntArray:
    """The positions of the knots that survive backward elimination."""
    kept, prices = np.arange(len(knots)), tuning.KNOT_PRICE * scale * _knot_prices(len(knots))
    covariance, scratch = np.linalg.inv(gram), np.empty(len(knots))
    return kept[: kernels().drop_knots(knots, values, covariance, prices, kept, scratch)]


def _with_gap(shape: Shape, values: FloatArray, quantity: Quantity, target: Target) -> Shape | None:
    """With a value of its own for a gap, if the filled value's will not do."""
    assert quantity.gaps is not None
    weights = target.weights * quantity.gaps
    jump = float((target.values - values) @ weights / weights.sum())
    if jump**2 * weights.sum() / 2 < tuning.KNOT_PRICE * target.scale:
        return shape
    flag, filled = is_missing(quantity.subject.columns[0]), quantity.gaps.argmax()
    own = shape.at(quantity.points)
    if not np.ptp(own):
        return Shape(flag, _gaps, shape.places, jump, has_weight=True)
    step = min(target.step, abs(jump) / 2)
    if not shape.has_weight:
        return _curve_with_gap(shape, quantity, float(own[filled]) + jump, step)
    [jump] = decimals(np.array([jump]), step).tolist()
    weight = within(shape.weight, min(target.step / 2 / own.std(), abs(shape.weight) / 50))

    def at(points: Points) -> FloatArray:
        return weight * shape.at(points) + jump * _gaps(points)

    ends = at(Points(np.array(shape.limits)))
    if not ends.min() <= weight * own[filled] + jump <= ends.max():
        return None
    formula = weighted_sum([weight, jump], [shape.formula, flag])
    return Shape(formula, at, shape.places, limits=shape.limits)


def _curve_with_gap(shape: Shape, quantity: Quantity, at_gap: float, step: float) -> Shape:
    """Centred anew, since the rows with a gap have moved the mean."""
    line = split(shape.formula)[0]
    assert isinstance(line, Curve)
    mean = np.where(_gaps(quantity.points), at_gap, shape.at(quantity.points)).mean()
    shift, at_gap = decimals(np.array([mean, at_gap]), step).tolist()
    *values, value = (_tidy(each - shift) for each in (*line.values, at_gap))
    present = curve(quantity.measure, line.knots, values)
    formula = apply("if", is_missing(quantity.subject.columns[0]), constant(value), present)

    def at(points: Points) -> FloatArray:
        return np.where(_gaps(points), value, np.interp(points.values, line.knots, values))

    return Shape(formula, at, shape.places)


def _gaps(points: Points) -> FloatArray:
    return np.zeros(len(points.values)) if points.gaps is None else points.gaps
