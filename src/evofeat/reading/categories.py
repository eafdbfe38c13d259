"""Reads a column of words, taking spellings that differ by a slip as one value."""

from collections import Counter, defaultdict
from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray

from evofeat.reading.cells import Cells
from evofeat.reading.names import listed, shown
from evofeat.reading.words import BLANKS, GAPS, match_key, tidy

_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
_SHORT_CODE = 2
_SLIP_SHARE = 0.1


def as_written(cells: Cells, missing: Collection[str]) -> ExtensionArray:
    """Only stray spaces go, and only a blank or ``?`` is a gap: NA may be Namibia."""
    gaps = {*BLANKS, *missing}
    return _by_row(cells, [None if match_key(text) in gaps else tidy(text) for text in cells.texts])


def merged(cells: Cells, missing: Collection[str]) -> tuple[ExtensionArray, list[str]]:
    """Each value in its most common spelling, and notes on what was merged or kept apart."""
    texts = [tidy(text) for text in cells.texts]
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for text, count in zip(texts, cells.counts.tolist(), strict=True):
        spellings[match_key(text)][text] += count
    chosen: dict[str, str | None] = {}
    changes, kept_apart = [], []
    for key, counts in spellings.items():
        if key in GAPS or key in missing:
            chosen |= dict.fromkeys(counts)
        elif len(counts) > 1:
            # Ties go by value, so that the order of the rows changes nothing.
            usual, *others = sorted(counts, key=lambda text: (-counts[text], text))
            if _case_matters(key, counts, others):
                kept_apart.append(" and ".join(map(shown, [usual, *others])))
            else:
                chosen |= dict.fromkeys(others, usual)
                changes += [f"{shown(other)} as {shown(usual)}" for other in others]
    notes = []
    if changes:
        notes.append(
            f"In {shown(cells.name)}, read {listed(changes, 3)} (--categorical keeps them apart)."
        )
    if kept_apart:
        notes.append(
            f"In {shown(cells.name)}, {kept_apart[0]} differ only in letter case, but are each "
            "common, and so are kept apart."
        )
    return _by_row(cells, [chosen.get(text, text) for text in texts]), notes


def _case_matters(key: str, counts: Counter[str], others: list[str]) -> bool:
    """Short codes, such as the genotypes AA, Aa and aa, may differ in nothing else."""
    is_code = len(key) <= _SHORT_CODE and key not in ("no", "ok", "y", "n", "m", "f")
    return is_code and counts[others[0]] > max(1, _SLIP_SHARE * counts.total())


def _by_row(cells: Cells, values: list[str | None]) -> ExtensionArray:
    return pd.array(pa.array(values, pa.large_string()).take(cells.codes), dtype=_TEXT)
