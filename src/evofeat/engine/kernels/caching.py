"""Keeps compiled code between processes, such that trouble with the files only costs time.

Numba's own cache watches one source file, shares an unlocked index among a function's signatures,
and runs whatever bytes it reads back. So each compilation gets a name that holds all it depends
on, which leaves racing processes nothing to disagree about, and a checksum of its files.
"""

import hashlib
import inspect
import types
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
from llvmlite import binding

from evofeat.engine.program import ARITY
from evofeat.formula import LARGEST, SMALLEST

Function = Callable[..., Any]

_ENGINE = Path(__file__).parent.parent
_full_folders: set[Path] = set()


def compiled(function: Function, signature: Any, decorator: Function) -> Any:
    """``decorator(signature, cache=...)(function)``, from the cache if that is sound."""
    function = _renamed(function, signature)
    # Whatever went wrong with the cache, compiling without it works or raises the true error.
    with suppress(Exception):
        return _through_cache(function, lambda: decorator(signature, cache=True)(function))
    return decorator(signature, cache=False)(function)


def _through_cache(function: Function, load_or_compile: Callable[[], Any]) -> Any:
    folder = Path(numba.njit(cache=True)(function).stats.cache_path)
    seal = folder / f"{function.__qualname__}.sha256"

    def files() -> list[Path]:
        return sorted(folder.glob(f"*.{function.__qualname__}-*.nb[ic]"))

    if seal.is_file() and files() and seal.read_bytes() == _checksum(files()):
        return load_or_compile()
    if folder in _full_folders:
        raise OSError(f"{folder} is full.")
    for path in files():
        path.unlink(missing_ok=True)
    try:
        result = load_or_compile()
    except OSError:
        # Numba compiles before it writes, so trying again would compile every kernel twice.
        _full_folders.add(folder)
        raise
    with suppress(OSError):
        seal.write_bytes(_checksum(files()))
    return result


def _checksum(paths: list[Path]) -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest().encode()


def _renamed(function: Function, signature: Any) -> Function:
    """A copy of the function. Numba names the cache files after it."""
    inputs = f"{_surroundings(Path(inspect.getfile(function)))} {signature}"
    copy = types.FunctionType(function.__code__, function.__globals__)
    copy.__qualname__ = f"{function.__name__}_{hashlib.sha256(inputs.encode()).hexdigest()[:16]}"
    return copy


@cache
def _surroundings(source: Path) -> str:
    """The code that a function in this file can compile in, the compiler, and the processor."""
    constants = [_ENGINE / name for name in ("program.py", "matrix.py", "strands.py")]
    folders = {source.parent, _ENGINE / "kernels"}
    sources = sorted({*constants, *(path for folder in folders for path in folder.glob("*.py"))})
    options = ["CPU_NAME", "CPU_FEATURES", "ENABLE_AVX", "BOUNDSCHECK"]
    return repr(
        [
            _checksum(sources),
            (ARITY, LARGEST, SMALLEST),
            numba.__version__,
            llvmlite.__version__,
            binding.get_process_triple(),
            binding.get_host_cpu_name(),
            binding.get_host_cpu_features().flatten(),
            *(getattr(numba.config, name) for name in options),
        ]
    )
