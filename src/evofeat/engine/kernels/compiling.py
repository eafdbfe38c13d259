"""How kernels are compiled and cached."""

import hashlib
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.extending import register_jitable

from evofeat.engine import supervision

Pointer = Any
Record = Any
Function = Callable[..., Any]

# Evolved programs divide by zero all the time; that must give inf or NaN, not an exception.
_OPTIONS = {"error_model": "numpy"}


@cache
def _engine_digest() -> str:
    """Covers the kernels, and the two modules whose constants they compile in."""
    engine = Path(__file__).parent.parent
    sources = [*sorted(engine.glob("kernels/**/*.py")), engine / "program.py", engine / "matrix.py"]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def _cached(decorator: Function, function: Function) -> Any:
    # Numba names a cache file after the function and watches only the function's own source file.
    # With the digest in the name, an edit to any callee is noticed too.
    function.__qualname__ = f"{function.__name__}_{_engine_digest()}"
    try:
        return decorator(cache=True)(function)
    except RuntimeError:
        # No folder is writable, as in a read-only container.
        return decorator(cache=False)(function)


def kernel(function: Function) -> Function:
    """A function that Python calls: compiled at first use, cached, and free of the GIL."""
    return _cached(lambda cache: numba.njit(nogil=True, cache=cache, **_OPTIONS), function)


def device(function: Function) -> Function:
    """A function that only compiled code calls, which spares compiling a Python wrapper."""
    return register_jitable(**_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """A ``device`` function that is small and hot."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


_callbacks: dict[tuple[Function, Any], Any] = {}
_callbacks_lock = threading.Lock()


def address_of(function: Function, signature: Any) -> int:
    """Compile a function for calls through its address.

    The search reaches the interpreter and the measures this way, so that it is compiled once for
    every measure and precision, and a measure only when somebody uses it.
    """
    with _callbacks_lock:
        if (function, signature) not in _callbacks:
            _callbacks[function, signature] = _cached(
                lambda cache: numba.cfunc(signature, cache=cache, **_OPTIONS), function
            )
        return int(_callbacks[function, signature].address)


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
