"""A screen of all pairs of columns for a joint effect on the label.

Evolution cannot find a pure interaction in a wide table, because neither column alone gives it a
slope to climb. Trying every pair can, when a pair costs a few nanoseconds.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import joblib
import numpy as np

from evofeat.engine.control import Control
from evofeat.engine.matrix import LANES, aligned, padded

_WORD = 32
_WORDS_PER_GROUP = 6
"""The work of scoring one group of rows, in words counted."""
_WORDS_PER_TILE = 30_000_000
"""Keeps a call to the kernel within about 100 ms, on a CPU with no vector bit count too."""
_PAIRS_PER_TILE = 1 << 19


class Partners(NamedTuple):
    """For each column, the column with which it scores best, and that score."""

    partners: np.ndarray
    scores: np.ndarray


def pair_cost(n_rows: int, n_groups: int) -> int:
    """The work of scoring one pair, in words counted."""
    return n_rows // _WORD + _WORDS_PER_GROUP * n_groups


class PairScreen:
    """Scores pairs of columns whose ``levels`` (columns × rows) are 0, 1 or 2.

    A cell of the 3 × 3 table of a pair, with n rows of K classes, scores ``(χ² - K + 1) n/(n + 1)``
    against the class shares of its stratum. A pair's score is the sum over its cells and the
    strata, less what each of the two columns scores alone.
    """

    def __init__(self, levels: np.ndarray, y: np.ndarray, strata: np.ndarray | int = 0) -> None:
        self.n_columns = len(levels)
        n_classes, n_strata = int(y.max()) + 1, int(np.max(strata)) + 1
        groups = np.asarray(strata, np.intp) * n_classes + y
        sizes = np.bincount(groups, minlength=n_strata * n_classes).astype(np.int64)
        self._sizes = sizes.reshape(n_strata, n_classes)
        self._cost = pair_cost(len(y), len(sizes))

        # One more column, which is constant, pairs with each of the others to score it alone.
        n_blocks = padded(self.n_columns + 1) // LANES
        starts = np.r_[0, np.cumsum(-(-sizes // _WORD))]
        words = np.zeros((n_blocks * LANES, starts[-1], 2), np.uint32)
        counts = np.zeros((n_blocks * LANES, len(sizes), 2), np.float32)
        for group in np.flatnonzero(sizes):
            part = np.zeros((self.n_columns, (starts[group + 1] - starts[group]) * _WORD), np.uint8)
            part[:, : sizes[group]] = levels.take(np.flatnonzero(groups == group), axis=1)
            for level in range(2):
                packed = np.packbits(part > level, axis=1).view(np.uint32)
                words[: self.n_columns, starts[group] : starts[group + 1], level] = packed
                counts[: self.n_columns, group, level] = np.bitwise_count(packed).sum(axis=1)
        self._bits, self._counts = _in_blocks(words), _in_blocks(counts)
        alone = self._joint(np.array([self.n_columns]), 0)[0]
        self._alone = alone - alone[self.n_columns] / 2

    def _tiles(self, n_anchors: int) -> Iterator[range]:
        """Split the first ``n_anchors`` columns into pieces that are quick to score."""
        n_pairs = min(_PAIRS_PER_TILE, _WORDS_PER_TILE // self._cost)
        start, end = 0, min(n_anchors, self.n_columns - 1)
        while start < end:
            stop = min(start + max(1, n_pairs // (self.n_columns - start)), end)
            yield range(start, stop)
            start = stop

    def scores(self, anchors: range) -> np.ndarray:
        """Anchors × the columns from the first anchor on; a column with itself scores ``-inf``."""
        first_block, skipped = divmod(anchors.start, LANES)
        scores = self._joint(np.arange(anchors.start, anchors.stop), first_block)
        scores -= self._alone[first_block * LANES :]
        scores -= self._alone[anchors.start : anchors.stop, None]
        scores = scores[:, skipped : skipped + self.n_columns - anchors.start]
        np.fill_diagonal(scores, -np.inf)
        return scores

    def best_partners(self, n_anchors: int, control: Control) -> Partners:
        """Try each of the first ``n_anchors`` columns with every other, while there is time.

        A column that was in no pair scores ``-inf``.
        """
        partners = np.zeros(self.n_columns, np.intp)
        best = np.full(self.n_columns, -np.inf, np.float32)
        for anchors, scores in self._scored_tiles(n_anchors, control):
            for side in (scores, scores.T):
                peaks = side.max(axis=1)
                better = np.flatnonzero(peaks > best[anchors.start :][: len(side)])
                best[anchors.start + better] = peaks[better]
                partners[anchors.start + better] = anchors.start + side[better].argmax(axis=1)
        return Partners(partners, best)

    def _scored_tiles(self, n_anchors: int, control: Control) -> Iterator[tuple[range, np.ndarray]]:
        tiles = list(self._tiles(n_anchors))
        n_threads = min(control.n_workers, joblib.cpu_count()) if len(tiles) > 4 else 1
        if n_threads == 1:
            yield from ((tile, self.scores(tile)) for tile in control.in_time(tiles))
            return
        with ThreadPoolExecutor(n_threads) as pool:
            for start in control.in_time(range(0, len(tiles), 2 * n_threads)):
                batch = tiles[start : start + 2 * n_threads]
                yield from zip(batch, pool.map(self.scores, batch), strict=True)

    def _joint(self, anchors: np.ndarray, first_block: int) -> np.ndarray:
        from evofeat.engine.kernels.pairs import score_pairs

        scores = np.empty((len(anchors), (len(self._bits) - first_block) * LANES), np.float32)
        sums = aligned((18, LANES), np.float32)
        score_pairs(self._bits, self._counts, self._sizes, anchors, first_block, sums, scores)
        return scores


def _in_blocks(by_column: np.ndarray) -> np.ndarray:
    """From columns × items × 2 to blocks × items × 2 × LANES."""
    blocks = by_column.reshape(-1, LANES, *by_column.shape[1:]).transpose(0, 2, 3, 1)
    result = aligned(blocks.shape, by_column.dtype)
    result[...] = blocks
    return result
