"""Exponentials, logarithms and waves on lanes, to within a few units in the last place.

Each reduces its argument to a short interval and sums a Taylor series there. They are written
straight into LLVM's language, because Numba would spend seconds on typing so much arithmetic.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from llvmlite import ir
from numba.extending import intrinsic

from evofeat.engine.kernels.lanes import llvm_function
from evofeat.engine.matrix import LANES
from evofeat.formula import LARGEST, SMALLEST

_PI = Fraction("3.14159265358979323846264338327950288419716939937510")
_LN_2 = Fraction("0.69314718055994530941723212145817656807550013436026")
# A multiple of π has to be taken off exactly. Past this, the C library does it, a row at a time.
_LARGEST_ANGLE = 2.0**26


class _Precision(NamedTuple):
    number: ir.Type
    bits: int
    mantissa_bits: int
    exp_range: tuple[float, float]
    exp_terms: int
    ln_terms: int
    sin_terms: int
    pi_parts: int

    @property
    def bias(self) -> int:
        return (1 << (self.bits - self.mantissa_bits - 2)) - 1


_SINGLE = _Precision(ir.FloatType(), 32, 23, (-86.5, 89.0), 7, 5, 7, 2)
_DOUBLE = _Precision(ir.DoubleType(), 64, 52, (math.log(SMALLEST), 696.0), 13, 11, 11, 3)


class _Vector:
    """An LLVM vector of numbers, whose operators write the instructions that compute them."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value
        self.precision = _SINGLE if value.type.element == _SINGLE.number else _DOUBLE

    def _raw(self, other: "_Vector | float") -> Any:
        if isinstance(other, _Vector):
            return other.value
        fits = self.precision is _DOUBLE or abs(other) < 3e38
        return ir.Constant(self.value.type, [other if fits else other * math.inf] * LANES)

    def _new(self, value: Any) -> "_Vector":
        return _Vector(self.builder, value)

    def __add__(self, other: "_Vector | float") -> "_Vector":
        return self._new(self.builder.fadd(self.value, self._raw(other)))

    def __sub__(self, other: "_Vector | float") -> "_Vector":
        return self._new(self.builder.fsub(self.value, self._raw(other)))

    def __mul__(self, other: "_Vector | float") -> "_Vector":
        return self._new(self.builder.fmul(self.value, self._raw(other)))

    def __truediv__(self, other: "_Vector | float") -> "_Vector":
        return self._new(self.builder.fdiv(self.value, self._raw(other)))

    def __lt__(self, other: float) -> Any:
        return self.builder.fcmp_ordered("<", self.value, self._raw(other))

    def __gt__(self, other: float) -> Any:
        return self.builder.fcmp_ordered(">", self.value, self._raw(other))

    def call(self, name: str, *others: "_Vector | float") -> "_Vector":
        return self._new(llvm_function(name)(self.builder, self.value, *map(self._raw, others)))

    def unless(self, mask: Any, other: "_Vector | float") -> "_Vector":
        return self._new(self.builder.select(mask, self._raw(other), self.value))

    def at_most(self, bound: float) -> "_Vector":
        return self.unless(self > bound, bound)

    def at_least(self, bound: float) -> "_Vector":
        return self.unless(self < bound, bound)

    def rounded(self) -> "_Vector":
        return self.call("rint")

    def in_precision(self, precision: _Precision) -> "_Vector":
        convert = self.builder.fpext if precision is _DOUBLE else self.builder.fptrunc
        return self._new(convert(self.value, ir.VectorType(precision.number, LANES)))

    def on_bits(self, *steps: tuple[str, int]) -> "_Vector":
        """Apply integer instructions to the numbers' bits."""
        integers = ir.VectorType(ir.IntType(self.precision.bits), LANES)
        bits = self.builder.bitcast(self.value, integers)
        for name, operand in steps:
            bits = getattr(self.builder, name)(bits, ir.Constant(integers, [operand] * LANES))
        return self._new(self.builder.bitcast(bits, self.value.type))


def _polynomial(x: _Vector, coefficients: Sequence[float]) -> _Vector:
    """Lowest power first."""
    total = x.call("fmuladd", coefficients[-1], coefficients[-2])
    for coefficient in coefficients[-3::-1]:
        total = total.call("fmuladd", x, coefficient)
    return total


def _less_multiples(x: _Vector, k: _Vector, constant: Fraction, n_parts: int) -> _Vector:
    """``x - k * constant``, with the constant in parts so short that each product is exact."""
    part_bits = x.precision.mantissa_bits // 2 - 2
    for i in range(1, n_parts):
        part = Fraction(round(constant * 2 ** (i * part_bits)), 2 ** (i * part_bits))
        x, constant = k.call("fmuladd", -float(part), x), constant - part
    return k.call("fmuladd", -float(constant), x)


def _power_of_two(k: _Vector) -> _Vector:
    """Adding a large number leaves a whole ``k`` in the lowest bits, to shift into the exponent."""
    precision = k.precision
    return (k + (2.0**precision.mantissa_bits + precision.bias)).on_bits(
        ("shl", precision.mantissa_bits)
    )


def _exp_parts(x: _Vector) -> tuple[_Vector, _Vector]:
    """k and p such that ``exp(x)`` is ``2^k * (1 + p)``."""
    k = (x * float(1 / _LN_2)).rounded()
    r = _less_multiples(x, k, _LN_2, 2)
    series = [1 / math.factorial(i + 1) for i in range(x.precision.exp_terms)]
    return k, r * _polynomial(r, series)


def _exp(x: _Vector) -> _Vector:
    low, high = x.precision.exp_range
    k, p = _exp_parts(x.at_least(low).at_most(high))
    # In two steps, because 2^k alone can overflow where the result does not.
    result = p.call("fmuladd", 2.0, 2.0) * _power_of_two(k - 1.0)
    return result.at_most(LARGEST).unless(x < low, 0.0)


def _tanh(x: _Vector) -> _Vector:
    k, p = _exp_parts(x.call("fabs").at_most(20.0) * 2.0)
    scale = _power_of_two(k)
    exp_less_one = p.call("fmuladd", scale, scale - 1.0)
    return (exp_less_one / (exp_less_one + 2.0)).call("copysign", x)


def _ln(x: _Vector) -> _Vector:
    width, bias = x.precision.mantissa_bits, x.precision.bias
    is_small = x < 1.0
    # Scaled, so that no number is denormal.
    scaled = x.unless(is_small, x * 2.0**width)
    exponent = scaled.on_bits(("lshr", width), ("or_", (bias + width) << width))
    exponent -= 2.0**width + bias
    exponent = exponent.unless(is_small, exponent - float(width))
    mantissa = scaled.on_bits(("and_", (1 << width) - 1), ("or_", bias << width))
    is_high = mantissa > math.sqrt(2)
    mantissa = mantissa.unless(is_high, mantissa * 0.5)
    exponent = exponent.unless(is_high, exponent + 1.0)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    series = _polynomial(s * s, [2 / (2 * i + 1) for i in range(x.precision.ln_terms)])
    result = exponent.call("fmuladd", float(_LN_2), s * series).unless(_is_not_finite(x), x)
    return result.unless(x.builder.not_(_is_above_floor(x)), math.log(SMALLEST))


def _slog(x: _Vector) -> _Vector:
    size = x.call("fabs")
    total = size + 1.0
    # The second part puts back what rounding the sum took away.
    result = _ln(total) + (size - (total - 1.0)) / total
    return result.unless(_is_not_finite(size), size).call("copysign", x)


def _is_not_finite(x: _Vector) -> Any:
    return x.builder.not_(x < math.inf)


def _is_above_floor(x: _Vector) -> Any:
    """True of NaN as well, which has to stay NaN."""
    return x.builder.fcmp_unordered(">", x.value, x._raw(SMALLEST))


def _wave(x: _Vector, name: str) -> _Vector:
    """``sin`` or ``cos``: either is ± the sine of the distance to its nearest zero."""
    builder, precision = x.builder, x.precision
    phase = 0.5 if name == "cos" else 0.0
    angle = x.in_precision(_DOUBLE)
    turns = angle.call("fmuladd", float(1 / _PI), phase).rounded()
    r = _less_multiples(angle, turns - phase, _PI, precision.pi_parts)
    sign = (turns + 1.5 * 2.0**52).on_bits(("shl", 63), ("or_", _DOUBLE.bias << 52))
    r = (r * sign).in_precision(precision)
    series = [(-1) ** i / math.factorial(2 * i + 1) for i in range(precision.sin_terms)]
    near = (r * _polynomial(r * r, series)).at_most(1.0).at_least(-1.0)

    is_far = builder.bitcast(x.call("fabs") > _LARGEST_ANGLE, ir.IntType(LANES))
    before = builder.block
    with builder.if_then(builder.icmp_unsigned("!=", is_far, is_far.type(0)), likely=False):
        far, after = near.unless(x.call("fabs") > _LARGEST_ANGLE, x.call(name)), builder.block
    result = builder.phi(x.value.type)
    result.add_incoming(near.value, before)
    result.add_incoming(far.value, after)
    return _Vector(builder, result)


def _on_lanes(function: Callable[[_Vector], _Vector]) -> Any:
    @intrinsic
    def compute(typing: Any, lanes: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return function(_Vector(builder, args[0])).value

        return lanes(lanes), generate

    return compute


exp = _on_lanes(_exp)
ln = _on_lanes(_ln)
slog = _on_lanes(_slog)
tanh = _on_lanes(_tanh)
sin = _on_lanes(lambda x: _wave(x, "sin"))
cos = _on_lanes(lambda x: _wave(x, "cos"))
