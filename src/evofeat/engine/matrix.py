"""The data as the kernels read it: one contiguous, padded column for each leaf."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

LANES = 16
"""The rows that one vector operation covers. Columns are padded to a multiple of it."""

_CACHE_LINE = 64
_CELLS_PER_COPY = 1 << 18


def padded(n_rows: int) -> int:
    return -(-n_rows // LANES) * LANES


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """An uninitialised array that starts on a cache line, so that no vector straddles two."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(n_bytes + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + n_bytes].view(dtype).reshape(shape)


class Matrix:
    """A copy of ``X[rows]``, dense or sparse, in float32 if its columns fit and not ``exact``."""

    def __init__(self, X: Any, rows: np.ndarray | None = None, *, exact: bool = False) -> None:
        self.n_rows: int = X.shape[0] if rows is None else len(rows)
        self.n_leaves: int = X.shape[1]
        if self.n_rows == 0 or self.n_leaves == 0:
            raise ValueError("The search needs at least one row and one column.")
        self.is_sparse: bool = sparse.issparse(X)
        if self.is_sparse:
            self._take_sparse(X, rows, exact)
        else:
            self._take_dense(np.asarray(X), rows, exact)

    @property
    def dtype(self) -> np.dtype:
        return self.values.dtype

    def _take_dense(self, X: np.ndarray, rows: np.ndarray | None, exact: bool) -> None:
        dtype = _precision(X.min(axis=0), X.max(axis=0), exact)
        self.values = aligned((self.n_leaves, padded(self.n_rows)), dtype)
        # In pieces, so that reordering and transposing never hold a second whole copy.
        step = max(LANES, _CELLS_PER_COPY // self.n_leaves)
        for start in range(0, self.n_rows, step):
            piece = slice(start, min(start + step, self.n_rows))
            self.values[:, piece] = X[piece if rows is None else rows[piece]].T
        # Repeating a real row keeps the padding finite whenever the output is.
        self.values[:, self.n_rows :] = self.values[:, [self.n_rows - 1]]

    def _take_sparse(self, X: Any, rows: np.ndarray | None, exact: bool) -> None:
        columns = sparse.csc_array(X if rows is None else sparse.csr_array(X)[rows], copy=True)
        columns.sum_duplicates()
        low, high = columns.min(axis=0).toarray(), columns.max(axis=0).toarray()
        self.values = columns.data.astype(_precision(low, high, exact))
        self.rows = columns.indices.astype(np.int32)
        self.starts = columns.indptr.astype(np.int64)


def _precision(low: np.ndarray, high: np.ndarray, exact: bool) -> type:
    """float32 when it keeps four digits of each column's spread, and a product of five fits."""
    low, high = low.astype(np.float64), high.astype(np.float64)
    peak = np.maximum(np.abs(low), np.abs(high))
    if not np.isfinite(peak).all():
        raise ValueError("The search needs finite numbers; fill gaps and infinite values first.")
    if exact or peak.max() > 1e7:
        return np.float64
    spread = high - low
    fits = (spread == 0) | (spread >= np.maximum(1e-3 * peak, 1e-7))
    return np.float32 if fits.all() else np.float64
