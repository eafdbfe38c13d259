"""A run's own random stream: SplitMix64, whose whole state is one word."""

import numpy as np

from evofeat.engine.kernels.compiling import Record, inlined

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)


@inlined
def scrambled(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * _FIRST_MULTIPLIER
    word = (word ^ (word >> np.uint64(27))) * _SECOND_MULTIPLIER
    return word ^ (word >> np.uint64(31))


@inlined
def _half_word(run: Record) -> int:
    run.random += _GOLDEN
    return int(np.int64(scrambled(run.random) >> np.uint64(32)))


@inlined
def below(run: Record, n: int) -> int:
    """An integer from 0 to n - 1, for n under 2³¹."""
    return (_half_word(run) * n) >> 32


@inlined
def uniform(run: Record) -> float:
    return _half_word(run) * 2.0**-32
