"""The sums over a sparse design, against the dense matrix that it stands for."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from evofeat.fitting.compiled import kernels
from evofeat.fitting.design import Block, Design, Strands

KNOTS = np.array([-1.0, -0.2, 0.0, 0.7, 1.5])


def hats(x):
    return np.transpose([np.interp(x, KNOTS, peak) for peak in np.eye(len(KNOTS))])


def blocks_and_twins(n_rows, rng):
    x, z, codes = rng.normal(size=n_rows), rng.normal(size=n_rows), rng.integers(3, size=n_rows)
    curve, other = Strands.of_knots(x, KNOTS), Strands.of_knots(z, KNOTS)
    table, levels = Strands.of_levels(codes, 3), np.eye(3)[codes]

    def crossed(a, b):
        return np.einsum("ni,nj->nij", a, b).reshape(n_rows, -1)

    for strands, dense in [
        (curve, hats(x)),
        (table, levels),
        (curve.times(other), crossed(hats(x), hats(z))),
        (table.times(curve), crossed(levels, hats(x))),
        (other.times(table), crossed(hats(z), levels)),
    ]:
        basis = rng.normal(size=(strands.width, 2))
        yield Block(strands, basis, np.ones((2, 1)), ("line",)), dense @ basis


@pytest.mark.parametrize("n_rows", [1, 7, 4095, 4096, 4097, 70_000])
def test_every_product_is_that_of_the_dense_matrix(n_rows):
    rng = np.random.default_rng(n_rows)
    blocks, twins = zip(*blocks_and_twins(n_rows, rng), strict=True)
    design, dense = Design(blocks), np.hstack(twins)
    weights, coefficients = rng.random((2, n_rows)), rng.normal(size=(2, design.width))
    close = {"atol": 1e-6 * n_rows + 1e-5}

    assert_allclose(design.sums(weights), weights @ dense, **close)
    assert_allclose(design.scores(coefficients), coefficients @ dense.T, atol=1e-5)
    gram = np.einsum("ni,kn,nj->kij", dense, weights, dense)
    assert_allclose(design.products(design, weights), gram, **close)
    assert_allclose(design.products(Design(blocks[2:3]), weights), gram[:, :, 4:6], **close)


@pytest.mark.parametrize("seed", range(20))
def test_knots_are_dropped_as_by_fitting_without_each_in_turn(seed):
    rng = np.random.default_rng(seed)
    knots, x = np.sort(rng.random(rng.integers(3, 10))), rng.random(2000)
    y = rng.exponential(3) * np.sin(6 * x) + rng.normal(size=2000)
    prices = rng.exponential(20, len(knots))

    def basis(kept):
        return np.transpose([np.interp(x, knots[kept], peak) for peak in np.eye(len(kept))])

    def loss(kept):
        return np.linalg.lstsq(basis(kept), y, rcond=None)[1].item() / 2

    kept = list(range(len(knots)))
    values = np.linalg.lstsq(whole := basis(kept), y, rcond=None)[0]
    while len(kept) > 2:
        best = min(([k for k in kept if k != out] for out in kept), key=loss)
        if loss(best) - loss(kept) > prices[len(kept) - 1]:
            break
        kept = best
    found, covariance = np.arange(len(knots)), np.linalg.inv(whole.T @ whole)
    count = kernels().drop_knots(knots, values, covariance, prices, found, np.empty(len(knots)))
    assert found[:count].tolist() == kept
