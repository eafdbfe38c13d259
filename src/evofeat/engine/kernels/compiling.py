"""How kernels are compiled."""

import inspect
import threading
from functools import partial
from typing import Any, get_args

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import event
from numba.extending import intrinsic, register_jitable

from evofeat.engine import supervision
from evofeat.engine.kernels.caching import Function, compiled

Pointer = Any
Record = Any

# Evolved programs divide by zero all the time; that must give inf or NaN, not an exception.
_OPTIONS = {"error_model": "numpy"}
_NO_WRAPPER = {**_OPTIONS, "no_cfunc_wrapper": True}
_PLAIN_TYPES = {int: types.int64, float: types.float64, None: types.void}

_loaded: dict[tuple[Function, Any], Any] = {}
_loading = threading.Lock()
_separate: dict[str, tuple[Function, Any]] = {}
_on_demand: dict[Function, tuple[Function, Any, np.ndarray]] = {}


def _load(function: Function, signature: Any, decorator: Function) -> Any:
    if (function, signature) not in _loaded:
        with _loading:
            if (function, signature) not in _loaded:
                _loaded[function, signature] = compiled(function, signature, decorator)
    return _loaded[function, signature]


class Kernel:
    """A function that Python calls: compiled at first use, cached, and free of the GIL."""

    def __init__(self, function: Function) -> None:
        self._function = function

    def load(self, *argument_types: Any) -> Function:
        return _load(self._function, argument_types, partial(numba.njit, nogil=True, **_NO_WRAPPER))

    def __call__(self, *arguments: Any) -> Any:
        return self.load(*map(numba.typeof, arguments))(*arguments)


def kernel(function: Function) -> Kernel:
    return Kernel(function)


def device(function: Function) -> Function:
    """A function that only compiled code calls, which spares compiling a Python wrapper."""
    return register_jitable(**_NO_WRAPPER)(function)


def inlined(function: Function) -> Function:
    """A ``device`` function that is small and hot."""
    return register_jitable(forceinline=True, **_NO_WRAPPER)(function)


def separate(function: Function) -> Function:
    """A large ``device`` function, which is compiled by itself and called by name.

    Numba would optimise its code again for every caller up the chain. Its annotations give its one
    signature, a record's as ``Annotated[Any, dtype]``. Call ``link`` before loading any caller.
    """
    symbol, signature = _declared(function)
    _separate[symbol] = function, signature
    return types.ExternalFunction(symbol, signature)


def on_demand(function: Function) -> Function:
    """A ``separate`` function that few runs need, so that the others do not wait for it to compile.

    Its name stands for a place that holds its address, once ``demand`` has put it there.
    """
    symbol, signature = _declared(function)
    place = np.zeros(1, np.int64)
    binding.add_symbol(symbol, place.ctypes.data)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        values = [builder.extract_value(args[0], n) for n in range(len(signature.args))]
        module, word = builder.module, ir.IntType(64)
        address = builder.load(
            module.globals.get(symbol) or ir.GlobalVariable(module, word, symbol)
        )
        kind = ir.FunctionType(
            context.get_value_type(signature.return_type), [v.type for v in values]
        )
        return builder.call(builder.inttoptr(address, kind.as_pointer()), values)

    @intrinsic
    def call(typing: Any, *arguments: Any) -> Any:
        return signature.return_type(types.StarArgTuple(signature.args)), generate

    _on_demand[call] = function, signature, place
    return call


def demand(*functions: Function) -> None:
    """To be called before any compiled code calls these ``on_demand`` functions."""
    for function, signature, place in map(_on_demand.__getitem__, functions):
        place[0] = address_of(function, signature)


def _declared(function: Function) -> tuple[str, Any]:
    *arguments, result = (
        _PLAIN_TYPES[kind] if kind in _PLAIN_TYPES else numba.from_dtype(get_args(kind)[1])
        for kind in inspect.get_annotations(function).values()
    )
    return f"{function.__module__}.{function.__name__}", result(*arguments)


def link() -> None:
    """Load the ``separate`` functions in the order of their definition, which is callees first."""
    for symbol, (function, signature) in _separate.items():
        binding.add_symbol(symbol, address_of(function, signature))


def address_of(function: Function, signature: Any) -> int:
    """Compile a function for calls through its address.

    The search reaches the interpreter and the measures this way, so that it is compiled once for
    every measure and precision, and a measure only when somebody uses it.
    """
    return int(_load(function, signature, partial(numba.cfunc, **_OPTIONS)).address)


class _StopTheClock(event.Listener):
    def on_start(self, _: event.Event) -> None:
        supervision.clock.pause()

    def on_end(self, _: event.Event) -> None:
        supervision.clock.resume()


class _Announce(event.Listener):
    def on_start(self, _: event.Event) -> None:
        supervision.current.get().report(supervision.Progress("compiling"))

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compiler_lock", _StopTheClock())
event.register("numba:compile", _Announce())
