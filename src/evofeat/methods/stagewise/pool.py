"""Every candidate met so far, so that one passed over can still be taken later."""

from collections.abc import Iterable

import numpy as np

from evofeat.engine import Program
from evofeat.methods.stagewise.candidates import Candidate
from evofeat.methods.stagewise.vocabulary import Vocabulary

_MAX_CELLS = 8_000_000


class Pool:
    """``members`` with their ``sizes``, and their outputs as the rows of ``z``, for ranking."""

    def __init__(self, vocabulary: Vocabulary, max_size: int) -> None:
        self._vocabulary, self._allowed_sizes = vocabulary, range(1, max_size + 1)
        self._seen: set[str] = set()
        self.members: list[Candidate] = []
        self.sizes = np.empty(0)
        self.z = np.empty((0, vocabulary.matrix.n_rows), np.float32)
        self._n_leaves = 0
        self.add((leaf,) for leaf in range(len(vocabulary.formulas)))
        self._n_leaves = len(self.members)

    def allows(self, candidate: Candidate) -> bool:
        return candidate.formula.size in self._allowed_sizes

    def add(self, programs: Iterable[Program]) -> None:
        # By their text, because the leaf 1 equals the constant 1.0.
        unseen = {key: each for each in programs if (key := repr(each)) not in self._seen}
        self._seen.update(unseen)
        found = filter(None, map(self._vocabulary.candidate, unseen.values()))
        new = [each for each in found if self.allows(each)]
        if not new:
            return
        # When it is full, the oldest evolved members make room.
        leaves = slice(self._n_leaves)
        excess = len(self.members) + len(new) - _MAX_CELLS // self.z.shape[1]
        recent = slice(self._n_leaves + max(0, excess), None)
        self.members = [*self.members[leaves], *self.members[recent], *new]
        rows: list[np.ndarray] = [self.z[leaves], self.z[recent], *(each.z for each in new)]
        self.z = np.vstack(rows, dtype=np.float32)
        self.sizes = np.array([each.formula.size for each in self.members])

    def drop_lone_leaves(self) -> None:
        """For a model that has the columns already."""
        self._allowed_sizes = range(2, self._allowed_sizes.stop)
        kept = np.flatnonzero(self.sizes > 1)
        self._n_leaves = int(np.sum(kept < self._n_leaves))
        self.members = [self.members[i] for i in kept]
        self.sizes, self.z = self.sizes[kept], self.z[kept]
