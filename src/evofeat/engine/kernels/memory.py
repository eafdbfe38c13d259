"""Raw addresses in compiled code.

A run's state is one record that holds the addresses of its arrays. Passing it costs one register,
where each Numba array costs seven and an atomic reference count.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def pointer_to(dtype: Any) -> Callable[..., Any]:
    """Make ``f(address)``, which gives a pointer to numbers of ``dtype``."""
    pointer = types.CPointer(numba.from_dtype(np.dtype(dtype)))

    @intrinsic
    def cast(typing: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.inttoptr(args[0], context.get_value_type(pointer))

        return pointer(types.intp), generate

    return cast


def record_of(dtype: np.dtype) -> Callable[..., Any]:
    """Make ``f(address, i)``, which gives record ``i`` of an array, to read or write in place."""
    record = numba.from_dtype(dtype)

    @intrinsic
    def item(typing: Any, address: Any, i: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.gep(builder.inttoptr(args[0], context.get_value_type(record)), args[1:])

        return record(types.intp, types.intp), generate

    return item


ints = pointer_to(np.int32)
longs = pointer_to(np.int64)
doubles = pointer_to(np.float64)


@intrinsic
def pointer_like(typing: Any, example: Any, address: Any) -> Any:
    """A pointer of the same type as ``example``."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[1], args[0].type)

    return example(example, types.intp), generate


@intrinsic
def shifted(typing: Any, pointer: Any, i: Any) -> Any:
    """A pointer to ``pointer[i]``."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.gep(args[0], args[1:])

    return pointer(pointer, types.intp), generate


@intrinsic
def call(typing: Any, address: Any, a: Any, b: Any, c: Any, d: Any, e: Any) -> Any:
    """Call the C function at ``address`` with five integers or pointers; it returns a double."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        function = ir.FunctionType(ir.DoubleType(), [arg.type for arg in args[1:]])
        return builder.call(builder.inttoptr(args[0], function.as_pointer()), args[1:])

    return types.float64(*[types.intp] * 6), generate


@intrinsic
def item_size(typing: Any, pointer: Any) -> Any:
    """The bytes in one of the numbers pointed at, as a constant."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant(types.intp, pointer.dtype.bitwidth // 8)

    return types.intp(pointer), generate
