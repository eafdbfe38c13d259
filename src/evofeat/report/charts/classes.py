"""The rows that the charts of a formula are drawn from, class by class."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from evofeat.report.text import rounded

MAX_CLASSES = 30
MAX_ROWS = 20_000


@dataclass(frozen=True)
class ClassSample:
    """Rows of the largest classes. A rare class keeps all its rows, so that it stays visible."""

    names: list[str]
    counts: list[int]
    rows: NDArray[np.intp]
    codes: NDArray[np.intp]
    n_classes_left_out: int

    @property
    def is_complete(self) -> bool:
        return len(self.rows) == sum(self.counts)


def sample_classes(y: ArrayLike) -> ClassSample:
    codes, labels = pd.factorize(np.ravel(y), sort=True)
    counts = np.bincount(codes)
    shown = np.sort(np.argsort(-counts, kind="stable")[:MAX_CLASSES])
    quota = len(codes) if len(codes) <= MAX_ROWS else MAX_ROWS // len(shown)
    rows = np.sort(np.concatenate([at_most(np.flatnonzero(codes == c), quota) for c in shown]))
    return ClassSample(
        names=[str(labels[code]) for code in shown],
        counts=counts[shown].tolist(),
        rows=rows,
        codes=np.searchsorted(shown, codes[rows]),
        n_classes_left_out=len(labels) - len(shown),
    )


def sample_bands(y: ArrayLike) -> ClassSample:
    """A numeric outcome's quarters take the place of classes."""
    numbers = np.ravel(y).astype(float)
    edges = np.quantile(numbers, [0.25, 0.5, 0.75], method="lower")
    _, bands = np.unique(np.searchsorted(edges, numbers), return_inverse=True)
    sample = sample_classes(bands)
    inside = (numbers[bands == band] for band in range(len(sample.names)))
    ends = (dict.fromkeys([rounded(own.min(), 4), rounded(own.max(), 4)]) for own in inside)
    return replace(sample, names=[" to ".join(own) for own in ends])


def at_most(rows: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """Choose at random, but the same on every run: a stride could fall in step with the data."""
    return np.random.default_rng(0).permutation(rows)[:count]
