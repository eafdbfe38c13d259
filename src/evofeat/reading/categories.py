"""Reads a column of words, taking spellings that differ by a slip as one value."""

from collections import Counter, defaultdict
from collections.abc import Collection

import pyarrow as pa
from pandas.api.extensions import ExtensionArray

from evofeat.cells.words import BLANKS, GAPS, match_key, tidy
from evofeat.reading.cells import Cells
from evofeat.reading.names import listed, shown

_SHORT_CODE = 2
_SLIP_SHARE = 0.1


def as_written(cells: Cells, missing: Collection[str]) -> ExtensionArray:
    """Only stray spaces go, and only a blank or ``?`` is a gap: NA may be Namibia."""
    gaps = {*BLANKS, *missing}
    return _by_row(cells, [None if match_key(text) in gaps else tidy(text) for text in cells.texts])


def merged(
    cells: Cells, missing: Collection[str]
) -> tuple[ExtensionArray, dict[str, str], list[str]]:
    """Each value in its commonest spelling, the spellings merged, and notes on them."""
    texts = [tidy(text) for text in cells.texts]
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for text, count in zip(texts, cells.counts.tolist(), strict=True):
        spellings[match_key(text)][text] += count
    gaps: dict[str, str | None] = {}
    chosen: dict[str, str] = {}
    kept_apart, notes = [], []
    for key, counts in spellings.items():
        if key in GAPS or key in missing:
            gaps |= dict.fromkeys(counts)
        elif len(counts) > 1:
            # Ties go by value, so that the order of the rows changes nothing.
            usual, *others = sorted(counts, key=lambda text: (-counts[text], text))
            if _case_matters(key, counts, others):
                kept_apart.append(" and ".join(map(shown, [usual, *others])))
            else:
                chosen |= dict.fromkeys(others, usual)
    if changes := [f"{shown(other)} as {shown(usual)}" for other, usual in chosen.items()]:
        notes.append(
            f"In {shown(cells.name)}, read {listed(changes, 3)} (--categorical keeps them apart)."
        )
    if kept_apart:
        notes.append(
            f"In {shown(cells.name)}, {kept_apart[0]} differ only in letter case, but are each "
            "common, and so are kept apart."
        )
    return _by_row(cells, [gaps.get(text, chosen.get(text, text)) for text in texts]), chosen, notes


def _case_matters(key: str, counts: Counter[str], others: list[str]) -> bool:
    """Short codes, such as the genotypes AA, Aa and aa, may differ in nothing else."""
    is_code = len(key) <= _SHORT_CODE and key not in ("no", "ok", "y", "n", "m", "f")
    return is_code and counts[others[0]] > max(1, _SLIP_SHARE * counts.total())


def _by_row(cells: Cells, values: list[str | None]) -> ExtensionArray:
    return pa.array(values, pa.large_string()).to_pandas().array.take(cells.codes)
