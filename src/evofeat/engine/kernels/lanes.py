"""Explicit SIMD for the inner loops: a value that holds ``LANES`` rows at once.

Lanes support ``+ - * /``, comparisons (whose masks combine with ``&``) and the functions below;
a plain number stands for itself in every lane. LLVM maps them to the widest registers the CPU
has. Left to itself it guards each loop with overlap checks and a scalar tail, and will not
vectorise a minimum or a sum of floats without fast-math flags that assume NaN away.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from evofeat.engine.kernels.compiling import Pointer, inlined
from evofeat.engine.matrix import LANES

_INT = ir.IntType(32)
_ELEMENTS = {
    types.float32: ir.FloatType(),
    types.float64: ir.DoubleType(),
    types.boolean: ir.IntType(1),
}


class Lanes(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        self.vector = ir.VectorType(_ELEMENTS[element], LANES)
        super().__init__(f"Lanes({element})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


_MASK = Lanes(types.boolean)


def _indices(values: Any) -> ir.Constant:
    values = list(values)
    return ir.Constant(ir.VectorType(_INT, len(values)), values)


def _broadcast(builder: Any, scalar: Any) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, LANES), ir.Undefined)
    first = builder.insert_element(empty, scalar, _INT(0))
    return builder.shuffle_vector(first, empty, _indices([0] * LANES))


def _numbers_among(kinds: Any) -> Lanes | None:
    return next((kind for kind in kinds if isinstance(kind, Lanes) and kind != _MASK), None)


def _lowering(build: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap ``build(builder, *vectors)`` so that plain numbers arrive as vectors too."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes: Any = _numbers_among(signature.args)
        vectors = [
            value
            if isinstance(kind, Lanes)
            else _broadcast(builder, context.cast(builder, value, kind, lanes.element))
            for value, kind in zip(args, signature.args, strict=True)
        ]
        return build(builder, *vectors)

    return generate


def _define_operator(functions: list[Any], build: Callable[..., Any], mask: bool = False) -> None:
    def typer(a: Any, b: Any) -> Lanes | None:
        if not isinstance(a, Lanes) and not isinstance(b, Lanes):
            return None
        return _MASK if mask else _numbers_among((a, b))

    for function in functions:
        type_callable(function)(lambda context: typer)
        for kinds in [(Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)]:
            lower_builtin(function, *kinds)(_lowering(build))


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


_define_operator([operator.add, operator.iadd], ir.IRBuilder.fadd)
_define_operator([operator.sub, operator.isub], ir.IRBuilder.fsub)
_define_operator([operator.mul, operator.imul], ir.IRBuilder.fmul)
_define_operator([operator.truediv], ir.IRBuilder.fdiv)
_define_operator([operator.and_], ir.IRBuilder.and_, mask=True)
_define_operator([operator.lt], _comparison("<"), mask=True)
_define_operator([operator.le], _comparison("<="), mask=True)
_define_operator([operator.gt], _comparison(">"), mask=True)
_define_operator([operator.ge], _comparison(">="), mask=True)
_define_operator([operator.eq], _comparison("=="), mask=True)


def _elementwise(build: Callable[..., Any], *kinds: Any) -> Any:
    lanes: Any = _numbers_among(kinds)
    return lanes(*kinds), _lowering(build)


def llvm_function(name: str) -> Callable[..., Any]:
    def build(builder: Any, *vectors: Any) -> Any:
        vector = vectors[0].type
        full_name = f"llvm.{name}.v{LANES}{vector.element.intrinsic_name}"
        function = builder.module.globals.get(full_name) or ir.Function(
            builder.module, ir.FunctionType(vector, [vector] * len(vectors)), full_name
        )
        return builder.call(function, vectors)

    return build


def _lesser(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@intrinsic
def minimum(typing: Any, a: Any, b: Any) -> Any:
    return _elementwise(_lesser, a, b)


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> Any:
    return _elementwise(_greater, a, b)


@intrinsic
def magnitude(typing: Any, a: Any) -> Any:
    return _elementwise(llvm_function("fabs"), a)


@intrinsic
def root(typing: Any, a: Any) -> Any:
    return _elementwise(llvm_function("sqrt"), a)


@intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """``a * b + c``, fused where the CPU can."""
    return _elementwise(llvm_function("fmuladd"), a, b, c)


@intrinsic
def where(typing: Any, mask: Any, a: Any, b: Any) -> Any:
    """At least one of ``a`` and ``b`` must be lanes."""
    return _elementwise(ir.IRBuilder.select, mask, a, b)


def _fold(lanes: Lanes, combine: Callable[..., Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        while (half := vector.type.count // 2) >= 1:
            low = builder.shuffle_vector(vector, vector, _indices(range(half)))
            high = builder.shuffle_vector(vector, vector, _indices(range(half, 2 * half)))
            vector = combine(builder, low, high)
        scalar = builder.extract_element(vector, _INT(0))
        return context.cast(builder, scalar, lanes.element, types.float64)

    return types.float64(lanes), generate


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    return _fold(lanes, ir.IRBuilder.fadd)


@intrinsic
def smallest(typing: Any, lanes: Any) -> Any:
    return _fold(lanes, _lesser)


@intrinsic
def largest(typing: Any, lanes: Any) -> Any:
    return _fold(lanes, _greater)


@intrinsic
def count(typing: Any, mask: Any) -> Any:
    """The number of true lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(LANES))
        return builder.ctpop(builder.zext(bits, ir.IntType(64)))

    return types.int64(mask), generate


@intrinsic
def first(typing: Any, n: Any) -> Any:
    """A mask of the first ``n`` lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.icmp_signed("<", _indices(range(LANES)), _broadcast(builder, args[0]))

    return _MASK(types.int32), generate


@intrinsic
def filled(typing: Any, pointer: Any, value: Any) -> Any:
    """``value`` in every lane, in the precision that ``pointer`` points at."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _broadcast(builder, args[1])

    return Lanes(pointer.dtype)(pointer, pointer.dtype), generate


def _vector_at(builder: Any, pointer: Any, i: Any, lanes: Lanes) -> Any:
    return builder.bitcast(builder.gep(pointer, [i]), lanes.vector.as_pointer())


@intrinsic
def load(typing: Any, pointer: Any, i: Any) -> Any:
    """``pointer[i:i + LANES]``."""
    lanes = Lanes(pointer.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_vector_at(builder, args[0], args[1], lanes), align=1)

    return lanes(pointer, types.intp), generate


@intrinsic
def store(typing: Any, pointer: Any, i: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _vector_at(builder, args[0], args[1], lanes), align=1)

    return types.void(pointer, types.intp, Lanes(pointer.dtype)), generate


@inlined
def load_until(pointer: Pointer, i: int, stop: int, fill: float) -> Any:
    """As ``load``, with ``fill`` in the lanes from ``stop`` on."""
    if i + LANES <= stop:
        return load(pointer, i)
    return where(first(stop - i), load(pointer, i), fill)
