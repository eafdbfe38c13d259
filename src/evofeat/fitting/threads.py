"""Shares independent pieces of a fit among threads, without changing what they compute."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from joblib import cpu_count

from evofeat.engine import Control

T = TypeVar("T")
U = TypeVar("U")

# On fewer rows, a piece is mostly Python, and threads would only take turns.
_ROWS_WORTH_SHARING = 5_000
# The pool's own threads see the default, so that work within a piece is not shared again.
_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


@contextmanager
def sharing(control: Control, n_rows: int) -> Iterator[None]:
    """Within this, ``shared`` uses the fit's threads."""
    if n_rows < _ROWS_WORTH_SHARING or (n_threads := min(control.n_workers, cpu_count())) == 1:
        yield
        return
    pool = ThreadPoolExecutor(n_threads - 1)
    token = _pool.set(pool)
    try:
        yield
    finally:
        _pool.reset(token)
        pool.shutdown(cancel_futures=True)


def shared(function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """``map``. What is not yet started when the result is dropped is never done."""
    pool = _pool.get()
    return _with_help(pool, function, list(items)) if pool else map(function, items)


def _with_help(pool: ThreadPoolExecutor, function: Callable[[T], U], items: list[T]) -> Iterator[U]:
    """The caller works from the first item and the pool from the last, until they meet."""
    futures = [pool.submit(function, item) for item in items[:0:-1]]
    try:
        yield from map(function, items[:1])
        for item in items[1:]:
            future = futures.pop()
            yield function(item) if future.cancel() else future.result()
    finally:
        for future in futures:
            future.cancel()
