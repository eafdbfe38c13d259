"""Compiles, or loads from the cache, the functions that the search calls by address."""

import importlib
from collections.abc import Iterable
from functools import cache

import numba
import numpy as np
from numba import types

from evofeat.engine.kernels.compiling import address_of, link
from evofeat.engine.kernels.generations import advance
from evofeat.engine.kernels.graph import index_nodes, sweep
from evofeat.engine.kernels.interpreter import interpret
from evofeat.engine.measures.base import Measure


@cache
def interpreter_address(dtype: np.dtype) -> int:
    numbers = types.CPointer(numba.from_dtype(dtype))
    return address_of(interpret, types.float64(numbers, *[types.intp] * 4))


@cache
def measure_address(kernel: str, options: np.dtype, dtype: np.dtype) -> int:
    module, name = kernel.split(".")
    function = getattr(importlib.import_module(f"{__package__}.measures.{module}"), name)
    numbers = types.CPointer(numba.from_dtype(dtype))
    integers, scratch = types.CPointer(types.int64), types.CPointer(types.float64)
    signature = types.float64(numbers, numbers, integers, numba.from_dtype(options), scratch)
    return address_of(function, signature)


@cache
def load_search() -> None:
    link()
    for function, n_arguments in [(advance, 2), (sweep, 2), (index_nodes, 1)]:
        function.load(*[types.intp] * n_arguments)


def load_kernels(dtype: np.dtype, measures: Iterable[Measure]) -> None:
    load_search()
    interpreter_address(dtype)
    for measure in measures:
        measure_address(measure.kernel, measure.options.dtype, dtype)
