"""Turns each fitted effect into terms that a person would write down.

They are settled one by one, and those not yet settled make up for what each loses.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from evofeat.arrays import FloatArray
from evofeat.fitting.design import Strands
from evofeat.formula import LARGEST, Formula, apply, constant, weighted_sum
from evofeat.formula.trends import range_of
from evofeat.model.fitted import Term
from evofeat.search.effects import tuning
from evofeat.search.effects.bases import Piece
from evofeat.search.effects.curves import Use, simplest_curve
from evofeat.search.effects.rounding import within
from evofeat.search.effects.selection import Selection
from evofeat.search.effects.shapes import Shape, Target
from evofeat.search.effects.tables import simplest_table
from evofeat.search.effects.variables import About, Category, Points, Variable
from evofeat.search.options import Options

_ALTERNATIONS = 3
_TAME = 2.0
_SPOILED = 20.0
"""Times a pair's gain. Its variables' own effects make up for much of what writing it loses."""


class Written(NamedTuple):
    """One term of an effect."""

    term: Term
    at: Callable[[list[Points]], FloatArray]
    shapes: list[list[Shape]]
    """For each of the effect's variables."""
    weights: FloatArray
    """For each score."""
    has_weight: bool
    penalty: float = 0.0
    """Twice what the prior charges for those weights."""


def settle(selection: Selection, options: Options, room: int) -> dict[About, list[Written]]:
    """Pairs come first, since their variables' own effects can take what is left of them."""
    fit, written = selection.fit, {}
    gains = selection.gains()
    order = sorted(gains, key=lambda about: (-len(about), -abs(about[0].direction), -gains[about]))
    spare = room - len(order)
    for about in order:
        # Anew each time, as an exact fit's high prices would ruin it once it is exact no more.
        scale = 1 + tuning.SIMPLICITY_SHARE * selection.prices.stake
        use = Use(options, len(about) > 1, gains[about] > tuning.WELL_FOUNDED)
        terms = list(_terms(selection, about, use, scale, 1 + spare))
        points = [variable.points for variable in about]
        part = sum((np.outer(t.weights, t.at(points)) for t in terms), 0 * fit.residuals)
        part -= part.mean(axis=1, keepdims=True)
        if len(about) > 1 and _is_spoiled(selection, about, part, gains[about]):
            selection.drop([about])
            fit.refit()
            spare += 1
            continue
        spare -= len(terms) - 1
        if terms:
            share = selection.penalty(about) / len(terms)
            written[about] = [term._replace(penalty=share) for term in terms]
        selection.drop([about], part / fit.outcome.unit)
        fit.step(fit.posterior)
    return written


def _is_spoiled(selection: Selection, pair: About, written: FloatArray, gain: float) -> bool:
    """Whether no few products stand for it, as where each level has a range of its own."""
    fit = selection.fit
    scores = fit.scores + written - selection.part(pair) * fit.outcome.unit
    return not fit.loss_at(scores) - fit.loss < _SPOILED * max(gain, 1)


def _terms(
    selection: Selection, about: About, use: Use, scale: float, most: int
) -> Iterator[Written]:
    """Each takes the direction among the scores in which most of the effect is left."""
    fit, unit = selection.fit, selection.fit.outcome.unit
    left, curvature = selection.part(about) * unit, fit.curvature / unit**2
    if len(left) > 1:
        left -= left.mean(axis=0)
    pieces, points = selection.effects.get(about, []), [variable.points for variable in about]
    for count in range(min(most, max(len(left) - 1, 1), tuning.MOST_SHAPES)):
        direction = _main_direction(left, curvature)
        weights = np.maximum(direction**2 @ curvature, 1e-12 * curvature.max())
        values = direction @ (curvature * left) / weights
        target = Target(values, weights, direction @ fit.residuals / unit, scale)
        if len(about) == 1:
            term = _single(about[0], pieces, target, use)
        else:
            term = _pair(about, pieces, target, use, tuning.MOST_PRODUCTS if len(left) == 1 else 1)
        if not term:
            return
        own = term.weights[0] * term.at(points)
        own -= own.mean()
        price = tuning.TERM_PRICE * scale if count else tuning.KNOT_PRICE / 2
        if target.cost(0 * own) - target.cost(own) < price:
            return
        left -= np.outer(direction, own)
        yield term._replace(weights=direction * term.weights[0])


def _main_direction(part: FloatArray, curvature: FloatArray) -> FloatArray:
    if len(part) == 1:
        return np.ones(1)
    weighted = part * np.sqrt(curvature.mean(axis=0))
    direction = np.linalg.eigh(weighted @ weighted.T)[1][:, -1]
    return direction / direction[np.abs(direction).argmax()]


def _shape(variable: Variable, knots: FloatArray, target: Target, use: Use) -> Shape | None:
    """It remembers its values on the rows, which are asked for many times."""
    if isinstance(variable, Category):
        most = tuning.MOST_PAIRED_LEVELS if use.is_factor else len(variable.levels)
        shape = simplest_table(variable, target, most)
    else:
        shape = simplest_curve(variable, knots, target, use)
    if shape is None:
        return None
    at, rows = shape.at, variable.points
    known = at(rows)
    return shape._replace(at=lambda points: known if points.values is rows.values else at(points))


def _knots(pieces: list[Piece], side: int) -> FloatArray:
    knots = (piece.sides[side].knots for piece in pieces)
    return np.unique(np.concatenate([[], *(own for own in knots if own is not None)]))


def _single(variable: Variable, pieces: list[Piece], target: Target, use: Use) -> Written | None:
    if not (shape := _shape(variable, _knots(pieces, 0), target, use)):
        return None
    ends = (
        shape.at(Points(np.array(shape.limits))).tolist() if shape.limits else [-LARGEST, LARGEST]
    )
    term = Term(shape.formula, min(ends), max(ends))

    def at(points: list[Points]) -> FloatArray:
        return shape.at(points[0]).clip(term.low, term.high)

    return Written(term, at, [[shape]], np.array([shape.weight]), shape.has_weight)


def _pair(about: About, pieces: list[Piece], target: Target, use: Use, most: int) -> Written | None:
    """A product of two centred factors, and further ones for as long as they pay."""
    products: list[tuple[float, Shape, Shape]] = []
    formula: Formula | None = None
    price = 0.0
    while len(products) < most and (product := _product(about, pieces, target, use)):
        weight, first, second = product
        own = weight * first.at(about[0].points) * second.at(about[1].points)
        gain = target.cost(0 * own) - target.cost(own)
        longer = _sum_of_products([*products, product])
        if longer.size > use.options.max_size or gain <= price:
            break
        price = max(tuning.TERM_PRICE * target.scale, tuning.SECOND_SHARE * gain)
        products.append(product)
        formula, target = longer, target._replace(values=target.values - own)
    if formula is None:
        return None
    is_short = len(products) == 1 and products[0][1].has_weight and products[0][2].has_weight
    weight = products[0][0] if is_short else 1.0
    if is_short:
        products[0] = 1.0, *products[0][1:]
        formula = _sum_of_products(products)

    def unclipped(points: list[Points]) -> FloatArray:
        return np.sum([w * a.at(points[0]) * b.at(points[1]) for w, a, b in products], axis=0)

    # Where no row lies, a product can be far larger than anything that the rows support.
    term = Term.spanning(formula, unclipped([variable.points for variable in about]))
    least, greatest = range_of(formula)
    if greatest - least < _TAME * (term.high - term.low):
        term = Term(formula, -LARGEST, LARGEST)
    shapes = [[a for _, a, _ in products], [b for _, _, b in products]]

    def at(points: list[Points]) -> FloatArray:
        return unclipped(points).clip(term.low, term.high)

    return Written(term, at, shapes, np.array([weight]), is_short)


def _sum_of_products(products: list[tuple[float, Shape, Shape]]) -> Formula:
    factors = (
        (a.formula if w == 1 else apply("mul", constant(w), a.formula), b.formula)
        for w, a, b in products
    )
    return weighted_sum([1] * len(products), (apply("mul", *each) for each in factors))


def _product(
    about: About, pieces: list[Piece], target: Target, use: Use
) -> tuple[float, Shape, Shape] | None:
    """The second factor is simplified beside the best first one, and then the first beside it."""
    sides = [side.strands(v.points) for side, v in zip(pieces[0].sides, about, strict=True)]
    first = _best_first_factor(pieces[0], sides, target)
    if not (spread := first.std()) > 0:
        return None
    other = first / spread
    shapes: list[Shape] = []
    for side in (1, 0):
        weights = target.weights * (other**2 + 1e-6 * other.var())
        values = target.weights * target.values * other / weights
        own = Target(values, weights, np.zeros(len(values)), target.scale)
        if side:
            # The first factor carries the size, so this one is written with a spread near 1.
            size = np.sqrt(np.average(values**2, weights=weights)) or 1.0
            own = own._replace(values=values / size, weights=weights * size**2)
        if not (shape := _shape(about[side], _knots(pieces, side), own, use)):
            return None
        shapes.append(shape)
        other = shape.at(about[side].points)
    weight = shapes[1].weight
    return within(weight, abs(weight) / 200) if shapes[1].has_weight else 1.0, shapes[1], shapes[0]


def _best_first_factor(piece: Piece, sides: list[Strands], target: Target) -> FloatArray:
    """By alternating least squares over the pair's grid, with both factors kept centred."""
    shape, weights = (sides[0].width, sides[1].width), target.weights[None]
    gram = piece.strands.products(piece.strands, weights)[0].reshape(*shape, *shape)
    pull = piece.strands.sums(weights * target.values).reshape(shape)
    masses = [side.sums(np.full_like(weights, 1 / weights.size))[0] for side in sides]
    centrings = [np.eye(len(mass)) - mass for mass in masses]
    scaled = centrings[0].T @ pull @ centrings[1] / np.sqrt(np.outer(*masses) + 1e-9)
    factor = centrings[1] @ (np.linalg.svd(scaled)[2][0] / np.sqrt(masses[1] + 1e-9))
    for side in [0, 1] * _ALTERNATIONS + [0]:
        factor = factor / (np.abs(factor).max() or 1)
        own = np.einsum("iajb,a,b->ij" if side == 0 else "aibj,a,b->ij", gram, factor, factor)
        centring = centrings[side]
        own = centring.T @ own @ centring
        own += (1e-6 * own.trace() / len(own) + 1e-300) * np.eye(len(own))
        factor = centring @ np.linalg.solve(own, centring.T @ (pull.T if side else pull) @ factor)
    return sides[0].scores(factor[None])[0]
