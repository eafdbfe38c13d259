"""The kernels with their types fixed, since working those out costs more than most calls."""

from numba import types

from evofeat.engine.kernels.design import elimination, sums

_VECTOR, _MATRIX, _PLACES = types.float64[::1], types.float64[:, ::1], types.intp[::1]
_INPUT, _INPUTS = (types.Array(types.float64, n, "C", readonly=True) for n in (1, 2))


class Kernels:
    def __init__(self) -> None:
        self.place = sums.place.load(_INPUT, _INPUT, types.intp)
        self.add_scores = sums.add_scores.load(types.intp, types.intp, _MATRIX, _MATRIX)
        self.add_products = sums.add_products.load(
            *[types.intp] * 4, _INPUTS, types.float64[:, :, ::1]
        )
        self.add_gains = elimination.add_gains.load(
            _MATRIX, _VECTOR, _PLACES, _PLACES, _MATRIX, _VECTOR
        )
        self.drop_knots = elimination.drop_knots.load(
            _INPUT, _VECTOR, _MATRIX, _VECTOR, _PLACES, _VECTOR
        )
