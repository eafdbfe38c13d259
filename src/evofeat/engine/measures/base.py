"""What every fitness measure gives the search."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from evofeat.engine.matrix import LANES, aligned, padded


class Measure:
    """Scores a program's output; higher is better, and a non-finite output is ``-inf``.

    A subclass prepares the numbers, and names a function in ``kernels/measures`` that does the
    arithmetic: ``kernel(output, vectors, integers, options, scratch) -> float``.

    - ``output`` points at the program's value on each row. The kernel may overwrite it, and may
      read up to ``LANES`` values past the last row.
    - ``vectors`` points at per-row numbers in the precision of ``output``, each ``options.stride``
      long and padded with zeros.
    - ``integers`` points at int64 values, and ``scratch`` at float64 ones that the run owns.
    - ``options`` is a record of the keyword arguments, with ``n_rows`` and ``stride``.
    """

    kernel: ClassVar[str]
    """As "module.function"."""
    perfect: ClassVar[float] = np.inf
    """The score at which a run can stop."""

    def __init__(
        self,
        n_rows: int,
        *,
        vectors: Sequence[np.ndarray] | np.ndarray = (),
        integers: Sequence[int] | np.ndarray = (),
        n_scratch: int = 0,
        **options: float,
    ) -> None:
        self.n_rows = n_rows
        self.integers = np.ascontiguousarray(integers, dtype=np.int64)
        self.n_scratch = n_scratch
        options = {"n_rows": n_rows, "stride": padded(n_rows) + LANES, **options}
        fields = [
            (name, "f8" if isinstance(value, float | np.floating) else "i8")
            for name, value in options.items()
        ]
        self.options = np.array([tuple(options.values())], dtype=fields)
        self._vectors = vectors
        self._packed: dict[np.dtype, np.ndarray] = {}

    def vectors(self, dtype: np.dtype) -> np.ndarray:
        """Packed once, and shared by all the runs that use this measure."""
        if dtype not in self._packed:
            packed = aligned((len(self._vectors), self.options["stride"][0]), dtype)
            packed[:, self.n_rows :] = 0
            for row, vector in zip(packed, self._vectors, strict=True):
                row[: self.n_rows] = vector
            # Runs on other threads may have packed it meanwhile, and be reading their copy.
            self._packed.setdefault(dtype, packed)
        return self._packed[dtype]


def class_ranges(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes present in sorted labels, and the row where each starts, then the end."""
    y = np.asarray(y)
    if (y[1:] < y[:-1]).any():
        raise ValueError("This measure needs the rows sorted by class.")
    starts = np.flatnonzero(np.r_[True, y[1:] != y[:-1], True])
    return y[starts[:-1]], starts
