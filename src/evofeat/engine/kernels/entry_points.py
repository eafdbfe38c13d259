"""Compiles, or loads from the cache, the functions that the search calls by address."""

import importlib
from collections.abc import Iterable
from functools import cache

import numba
import numpy as np
from numba import types

from evofeat.engine.kernels.compiling import address_of, demand, link
from evofeat.engine.kernels.generations import advance
from evofeat.engine.kernels.graph import index_nodes
from evofeat.engine.kernels.interpreter import interpret
from evofeat.engine.kernels.observers import visit_subset
from evofeat.engine.kernels.rates import adapt_rates, give_credit
from evofeat.engine.kernels.scoring import feature_set
from evofeat.engine.measures.base import Measure
from evofeat.engine.task import Task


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
    for function, n_arguments in [(advance, 2), (index_nodes, 1)]:
        function.load(*[types.intp] * n_arguments)


def load_parts(task: Task) -> None:
    """Those parts of the search that only some tasks use."""
    if task.settings.variation == "adaptive":
        demand(adapt_rates, give_credit)
    if task.settings.prefer_fewer_columns or task.subset_threshold is not None:
        demand(feature_set, visit_subset)


def load_kernels(dtype: np.dtype, measures: Iterable[Measure]) -> None:
    load_search()
    interpreter_address(dtype)
    for measure in measures:
        measure_address(measure.kernel, measure.options.dtype, dtype)
