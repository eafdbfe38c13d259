"""The penalised fitter: an additive model whose penalties are chosen by marginal likelihood.

Iteratively reweighted least squares, with the Fellner-Schall update of the prior variances inside
it, after Wood and Fasiolo (2017). Several scores are fitted side by side, as in LogitBoost.
"""

from collections.abc import Collection, Mapping
from functools import cached_property, partial, reduce
from operator import iadd

import numpy as np

from evofeat.arrays import FloatArray, IntArray
from evofeat.engine import Control
from evofeat.fitting import priors
from evofeat.fitting.design import Block, Design, Remembered, Strands
from evofeat.fitting.intercepts import Absorption, RandomIntercepts
from evofeat.fitting.losses import Errors, Outcome
from evofeat.fitting.losses.profiled import exact_gram
from evofeat.fitting.posterior import Elimination, Posterior
from evofeat.fitting.variance import relative_variances

_MOST_STEPS = 15
_TOLERANCE = 0.1
"""In log-likelihood, and well below what any decision about an effect turns on."""
_SHARE_OF_LOSS = 1e-3
"""The tolerance is multiplied by this share of a large loss, as prices are."""
_MOST_LEVERAGE = 0.9
_NEWTON_LEAP = 10.0
"""A step of the weights gains about so many times what the next would."""
_FAR_TOO_LIGHT = 15.0
_STALE = 0.15
"""The change in the rows' curvatures after which the Gram matrix is summed again."""


class AdditiveFit:
    """Weights, variances and ``residuals`` are in the outcome's ``unit``, so priors suit any."""

    def __init__(self, outcome: Outcome, control: Control) -> None:
        self.outcome, self._control = outcome, control
        n_scores, n_rows = outcome.loss.n_scores, len(outcome.y)
        ones = Strands.of_levels(np.zeros(n_rows, np.intp), 1)
        constant = Block(ones, np.ones((1, 1)), np.ones((1, 1)), (priors.FLAT,))
        self.design = Design([constant])
        self.variances = {constant: priors.first_variances(constant)}
        self.weights = np.zeros((n_scores, 1))
        self.intercepts: list[RandomIntercepts] = []
        self._settled = np.zeros((n_scores, n_rows))
        self._degrees_of_freedom, self._has_overshot = 1.0, False
        self._leverages: FloatArray = np.zeros(n_rows)
        """Roughly, where the noise is estimated: the share of each row's that the fit follows."""
        self._trust: FloatArray | None = None
        self._gram: FloatArray | None = None
        self._offered: dict[tuple[Block, ...], tuple[FloatArray, Remembered]] = {}
        self._absorption: Absorption | None = None
        self._curvature = self._fitted = np.zeros_like(self._settled)
        self._measure(self._errors(self._fitted))

    @property
    def loss(self) -> float:
        """As a log-likelihood."""
        return self._loss / self.dispersion

    @cached_property
    def curvature(self) -> FloatArray:
        """Each row's information about each score, as the Gram matrix has it."""
        return self._curvature / self.dispersion

    @property
    def is_exact(self) -> bool:
        """Whether the misses are far below the least noise that is ever assumed."""
        return self.outcome.loss.has_dispersion and self.loss < 0.01 * self.residuals.shape[1]

    @property
    def scores(self) -> FloatArray:
        return self._scores(self._fitted)

    def weights_of(self, block: Block) -> FloatArray:
        return self.weights[:, self.design.places[block]]

    def part(self, blocks: Collection[Block]) -> FloatArray:
        """What some blocks add to the scores."""
        return reduce(iadd, (block.scores(self.weights_of(block)) for block in blocks))

    def sums_with(self, blocks: tuple[Block, ...]) -> tuple[FloatArray, FloatArray]:
        """The Gram matrix of some other blocks, and their products with the model's.

        No product is summed twice until the rows' weights change, or the blocks are forgotten.
        """
        if blocks not in self._offered:
            own = Design(blocks)
            self._offered[blocks] = self.products(own, own), Remembered(partial(self.products, own))
        whole, across = self._offered[blocks]
        return whole, across(self.design)

    def forget(self, blocks: tuple[Block, ...]) -> None:
        self._offered.pop(blocks, None)

    def add(self, variances: Mapping[Block, FloatArray]) -> None:
        blocks, before, n = tuple(variances), self.__dict__.get("posterior"), self.design.width
        width = n + sum(block.basis.shape[1] for block in blocks)
        if self._gram is not None:
            old, self._gram = self._gram, np.empty((len(self._gram), width, width))
            whole, across = self.sums_with(blocks)
            across = across * self.dispersion
            self._gram[:, :n, :n] = old
            np.multiply(whole, self.dispersion, out=self._gram[:, n:, n:])
            self._gram[:, n:, :n], self._gram[:, :n, n:] = across, across.swapaxes(1, 2)
            self.forget(blocks)
        self.variances |= variances
        self.weights = np.hstack([self.weights, np.zeros((len(self.weights), width - n))])
        self._redesign()
        if before:
            self.posterior = Posterior(self.gram, self.pull, self._weight_variances(), before)

    def remove(self, blocks: Collection[Block], settled: FloatArray | None = None) -> None:
        """``settled`` takes their place in the scores, and no longer changes."""
        is_kept = np.ones(self.design.width, bool)
        working, self._fitted = self.working, self._fitted - self.part(blocks)
        for block in blocks:
            is_kept[self.design.places[block]] = False
            del self.variances[block]
        self.weights = self.weights[:, is_kept]
        if self._gram is not None:
            self._gram = self._gram.compress(is_kept, axis=1).compress(is_kept, axis=2)
        self._redesign()
        if settled is not None:
            self._settle(settled)
        else:
            # The quadratic model stays where it was, which is nearer to the next optimum.
            self._has_moved = True
            self.residuals = working - self.curvature * self.beyond_levels(self._fitted)

    def release(self, intercepts: RandomIntercepts, settled: FloatArray | None = None) -> None:
        """``remove``, for some intercepts. Their mean stays."""
        self.intercepts.remove(intercepts)
        mean = intercepts.scores.mean(axis=1, keepdims=True)
        self._settle(mean if settled is None else mean + settled)
        self._refresh()

    def _settle(self, scores: FloatArray) -> None:
        self._settled = self._settled + scores
        self._measure(self._errors(self._fitted))

    def _redesign(self) -> None:
        self.design = Design(list(self.variances))
        self._expire("gram", "pull", "posterior", "_prior")

    def _expire(self, *names: str) -> None:
        for name in names:
            self.__dict__.pop(name, None)

    def _expire_sums(self) -> None:
        self._offered = {}
        self._expire("curvature", "working", "gram", "pull", "pull_on", "posterior")

    def refit(self, tolerance: float = _TOLERANCE) -> None:
        """Until neither the weights nor the variances gain, or time is up."""
        for _ in self._control.in_time(range(_MOST_STEPS), at_least=1):
            dispersion = self.dispersion
            # The strongest last: a step takes it to be at its best for the rest.
            for intercepts in sorted(self.intercepts, key=lambda each: each.gain):
                intercepts.update(self.residuals, self._fresh_curvature / self.dispersion)
                self._measure(self._errors(self._fitted))
            self._refresh()
            # One factorisation serves both, as it is most of the cost.
            posterior = self.posterior
            moved = self.step(posterior)
            gain = max(self._update_variances(posterior), moved / _NEWTON_LEAP)
            enough = tolerance * len(self.weights) * max(1.0, self.unexplained * _SHARE_OF_LOSS)
            if gain < enough and abs(np.log(self.dispersion / dispersion)) < 0.02:
                break

    def try_steep_lines(self) -> None:
        """Start from wide priors on the lines if the rows prefer that.

        Columns that tell only by their small difference need steep lines, which variances that
        start small and go uphill never reach.
        """
        usual, posterior = self.variances, self.posterior
        self.variances = {
            block: np.where([kind == "line" for kind in block.kinds], priors.MOST_VARIANCE, own)
            for block, own in usual.items()
        }
        self._expire("posterior")
        if self.posterior.evidence <= posterior.evidence:
            self.variances, self.posterior = usual, posterior

    def loss_at(self, scores: FloatArray) -> float:
        """``loss``, had the scores been these."""
        return float(self._trusted(scores).losses.sum()) / self.dispersion

    def misjudges(self, elimination: Elimination, own: IntArray) -> bool:
        """Whether the quadratic model makes far too light of losing some active weights.

        It does where they nearly separate classes: the Hauck-Donner effect.
        """
        weights, predicted = elimination.without(own)
        scores = map(self.design.scores, (weights, elimination.weights))
        without, within = (self._errors(each).losses.sum() for each in scores)
        return not (without - within) / self.dispersion < 2 * predicted + _FAR_TOO_LIGHT

    def allow_for_uneven_noise(self) -> bool:
        """Count rows for less where the noise is greater, or effects would bend to follow it.

        Quiet rows count for no more than usual, as squared error asks no more of them. Returns
        whether the loss has a noise to allow for.
        """
        if not self.outcome.loss.has_dispersion:
            return False
        errors = self.outcome.errors(self.scores)
        squares = (errors.gradient[0] / self.outcome.unit) ** 2 / np.maximum(
            errors.curvature[0], 1e-300
        )
        variances = relative_variances(self.scores[0], squares / (1 - self._leverages))
        self._trust = 1 / np.maximum(variances, 1)
        self._measure(self._errors(self._fitted))
        return True

    def covariance(self) -> FloatArray:
        """Of all the weights, for each score. Where noise is estimated, it may be uneven."""
        posterior = self.posterior
        active, scale = posterior.active, np.outer(posterior.deviations, posterior.deviations)
        inner = posterior.covariance
        if self.outcome.loss.has_dispersion and not self._absorption:
            n_rows = self.residuals.shape[1]
            squares = self.residuals**2 * n_rows / max(n_rows - self._degrees_of_freedom, 1)
            meat = self.design.products(self.design, squares)[:, active[:, None], active]
            inner = inner @ (meat * scale + np.eye(len(active))) @ inner
        elif not (self.outcome.loss.is_separable or self._absorption):
            gram = exact_gram(self.outcome, self.scores, self.design, active) / self.dispersion
            inner = np.linalg.inv(gram * scale + np.eye(len(active)))
        covariance = np.tile(np.diag(posterior.variances), (len(inner), 1, 1))
        covariance[:, active[:, None], active] = inner * scale
        return covariance

    def _update_variances(self, posterior: Posterior) -> float:
        """Returns about what that gains."""
        prior, variances = self._prior, np.concatenate(list(self.variances.values()))
        updated, gain = prior.updated(variances, *posterior.slopes(self.weights))
        self.variances = {block: updated[place] for block, place in prior.places.items()}
        self._expire("posterior")
        return gain

    def step(self, posterior: Posterior) -> float:
        """Move towards the posterior's weights, as far as pays. Returns what that gains."""
        precisions = 1 / posterior.variances
        # What all classes have in common changes no probability, and only the prior holds it.
        common = posterior.weights.mean(axis=0) * (len(self.weights) > 1)
        move = posterior.weights - common - self.weights
        change = self.design.scores(move)
        levels = self._absorption.intercepts if self._absorption else None
        start = levels.values if levels else np.zeros((0, 0))
        shift = self._absorption.taken_up(change) if self._absorption else 0.0

        def penalty(share: float) -> float:
            total = ((self.weights + share * move) ** 2 @ precisions).sum()
            if levels:
                levels.values = start - share * shift
                total += (levels.values**2).sum() / levels.variance
            return float(total) / 2

        if self._has_moved:
            self._loss = float(self._errors(self._fitted).losses.sum())
        before = self.loss + penalty(0)
        for share in (1, 1 / 2, 1 / 8, 1 / 32, 1 / 512, 0):
            after = penalty(share)
            errors = self._errors(self._fitted + share * change)
            after += errors.losses.sum() / self.dispersion
            if after <= before + _TOLERANCE:
                break
        self.weights, self._fitted = self.weights + share * move, self._fitted + share * change
        self._has_overshot = share < 1
        self._degrees_of_freedom = float(posterior.degrees_of_freedom.sum())
        self._measure(errors)
        return float(abs(before - after))

    @cached_property
    def posterior(self) -> Posterior:
        return Posterior(self.gram, self.pull, self._weight_variances())

    def _weight_variances(self) -> FloatArray:
        return np.concatenate([block.penalties.dot(own) for block, own in self.variances.items()])

    @cached_property
    def gram(self) -> FloatArray:
        assert self._gram is not None
        # It is the largest array of a wide fit, and classes need no copy of it.
        return self._gram if self.dispersion == 1 else self._gram / self.dispersion

    @cached_property
    def pull(self) -> FloatArray:
        return self.pull_on(self.design)

    @cached_property
    def pull_on(self) -> Remembered:
        working = self.working
        return Remembered(lambda design: design.sums(working))

    @cached_property
    def working(self) -> FloatArray:
        """The working response, times its weights."""
        return self.residuals + self.curvature * self.beyond_levels(self._fitted)

    @cached_property
    def _prior(self) -> priors.Hyperprior:
        return priors.Hyperprior(self.design)

    def products(self, first: Design, second: Design) -> FloatArray:
        """The part of a Gram matrix that two designs share."""
        products = first.products(second, self._curvature)
        if self._absorption:
            products -= self._absorption.explained(first, second)
        products /= self.dispersion
        return products

    def beyond_levels(self, scores: FloatArray) -> FloatArray:
        """Less what the strongest intercepts would take over."""
        if not self._absorption:
            return scores
        return scores - self._absorption.taken_up(scores)[:, self._absorption.intercepts.codes]

    def _refresh(self) -> None:
        fresh, held = self._fresh_curvature, self._absorption
        strongest = max(self.intercepts, key=lambda each: each.gain, default=None)
        is_stale = self._gram is None or self._has_overshot
        is_stale |= np.abs(fresh - self._curvature).sum() > _STALE * fresh.sum()
        is_stale |= strongest is not (held.intercepts if held else None)
        if held and strongest:
            is_stale |= abs(np.log(strongest.variance / self.dispersion / held.variance)) > 0.5
        if is_stale:
            self._curvature = fresh
            self._absorption = Absorption(strongest, fresh, self.dispersion) if strongest else None
            self._gram = None
            self._expire_sums()
            self._gram = self.products(self.design, self.design)
            self._gram *= self.dispersion

    def _scores(self, fitted: FloatArray) -> FloatArray:
        total = sum((each.scores for each in self.intercepts), fitted + self._settled)
        return self.outcome.baseline[:, None] + self.outcome.unit * total

    @np.errstate(over="ignore", invalid="ignore")
    def _errors(self, fitted: FloatArray) -> Errors:
        return self._trusted(self._scores(fitted))

    def _trusted(self, scores: FloatArray) -> Errors:
        """The errors, with noisy rows counted for less."""
        errors = self.outcome.errors(scores)
        return errors if self._trust is None else Errors(*(part * self._trust for part in errors))

    def _measure(self, errors: Errors) -> None:
        outcome, loss = self.outcome, self.outcome.loss
        degrees = self._degrees_of_freedom + sum(i.degrees_of_freedom for i in self.intercepts)
        if loss.has_dispersion:
            shares = errors.curvature[0] / (errors.curvature.sum() or 1)
            self._leverages = np.minimum(degrees * shares / outcome.copies, _MOST_LEVERAGE)
            degrees = float(self._leverages @ shares) * outcome.n_rows
        self.dispersion = outcome.dispersion(outcome.noise(errors), degrees)
        self._loss, self._has_moved = float(errors.losses.sum()), False
        self.unexplained = loss.unexplained(errors) / self.dispersion
        self._fresh_curvature = curvature = errors.curvature * (loss.coupling * outcome.unit**2)
        if loss.least_curvature:
            least = loss.least_curvature * curvature.mean(axis=1, keepdims=True)
            np.maximum(curvature, least * outcome.weights, out=curvature)
        self.residuals = errors.gradient * (-outcome.unit / self.dispersion)
        self._expire_sums()
