"""Looks for one formula that classifies every training row.

A sum of terms can come close to a law without being it. Near that sum's boundary, though, only the
law still tells the classes apart, so the search is repeated with its weight on those rows.
"""

from dataclasses import replace

import numpy as np

from evofeat.engine import Program
from evofeat.methods.model import FloatArray
from evofeat.methods.stagewise.candidates import Candidate
from evofeat.methods.stagewise.logistic import Labels
from evofeat.methods.stagewise.search import Search
from evofeat.methods.stagewise.stage import Residuals, Stage
from evofeat.methods.stagewise.variants import plainer_variants

LAW_RIDGE = 1e-7
_MOST_ERRORS = 0.1
# With fewer rows outside the largest class, a perfect formula is more likely luck than a law.
_ROWS_PER_NODE = 20
_MOST_CLASSES = 8
_MERGED_TERMS = 5
_PRICE_PER_CURVATURE = 0.02
_POLYNOMIAL = ("add", "sub", "mul", "square")
_ARITHMETIC = (*_POLYNOMIAL, "div")


def find_law(search: Search, stage: Stage) -> Candidate | None:
    """The plainest exact formula that turns up, if ``stage`` is good enough to suggest one."""
    labels, functions = stage.labels, search.options.functions
    max_size = min(search.options.max_size, labels.n_informative // _ROWS_PER_NODE)
    is_promising = stage.terms and stage.error_rate <= _MOST_ERRORS
    if not (is_promising and max_size) or labels.n_classes > _MOST_CLASSES:
        return None
    targets = [_near_boundary(stage, score) for score in stage.neediest]
    price = _PRICE_PER_CURVATURE * max(target.curvature.sum() for target in targets)
    strongest, leaves_of = stage.strongest()[:_MERGED_TERMS], search.evolution.leaves_of
    attempts = [
        (functions, leaves_of(strongest)),
        (tuple(name for name in functions if name in _ARITHMETIC), leaves_of(stage.terms)),
        (functions, list(range(len(search.vocabulary.leaves)))),
    ]
    for number, (operators, leaves) in enumerate(attempts):
        if search.control.expired or not operators:
            continue
        options = search.options._replace(functions=operators, max_size=max_size)
        evolution = replace(search.evolution, options=options)
        seeds = [] if number else evolution.merged(strongest)
        programs = evolution.best(targets, price=price, ridge=0.01, seeds=seeds, leaves=leaves)
        if laws := [
            law for law in _exact(search, labels, programs) if law.formula.size <= max_size
        ]:
            return _tidied(search, labels, min(laws, key=_awkwardness))
    return None


def _tidied(search: Search, labels: Labels, law: Candidate) -> Candidate:
    """Many formulas share a boundary: ``a * b - c * d`` and ``min(a / c * b - d, 1)`` do."""
    allowed = set(search.options.functions)
    variants = [v for v in plainer_variants(law.program) if allowed >= set(_operators(v))]
    best = min([law, *_exact(search, labels, variants)], key=_awkwardness)
    return law if best is law else _tidied(search, labels, best)


def _exact(search: Search, labels: Labels, programs: list[Program]) -> list[Candidate]:
    found = filter(None, (search.vocabulary.candidate(each, np.inf) for each in programs))
    return [law for law in found if _separates(law.z, labels)]


def _operators(program: Program) -> list[str]:
    return [step for step in program if isinstance(step, str)]


def _awkwardness(law: Candidate) -> tuple[int, int]:
    return law.formula.size, sum(name not in _POLYNOMIAL for name in _operators(law.program))


def _near_boundary(stage: Stage, score: int) -> Residuals:
    """The residuals of a model with no terms, on the rows where ``stage`` is unsure or wrong."""
    p, target = stage.probabilities[score], stage.labels.targets()[score]
    weights = stage.labels.weights * (np.sqrt(p * (1 - p)) + np.abs(target - p) + 1e-12)
    share = weights @ target / weights.sum()
    curvature = weights * share * (1 - share)
    return Residuals(
        weights * (target - share), curvature, curvature[None] / np.sqrt(curvature.sum())
    )


def _separates(z: FloatArray, labels: Labels) -> bool:
    """Whether each class has a range of its own, with a gap that is more than rounding."""
    members = (z[labels.y == k] for k in range(labels.n_classes))
    lows, highs = np.array(sorted((own.min(), own.max()) for own in members)).T
    return bool((lows[1:] > highs[:-1] + 1e-9).all())
