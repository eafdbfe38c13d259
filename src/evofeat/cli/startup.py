"""Loading the heavy libraries, which is most of a short command's time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


@contextmanager
def loading_libraries() -> Iterator[None]:
    """Imports make many objects and little garbage; collecting rarely saves a sixth of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(*thresholds)
