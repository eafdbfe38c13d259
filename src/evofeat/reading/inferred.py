"""Gives each column of a training file the type that its cells show."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from evofeat.cells.dates import parse_date
from evofeat.cells.numbers import is_number
from evofeat.cells.words import GAPS, NUMBER_GAPS, TRUTHS, match_key, tidy
from evofeat.cells.writing import Writing
from evofeat.methods.labels import task_of
from evofeat.reading import categories
from evofeat.reading.blocks import Block, OpenFile, as_mask
from evofeat.reading.cells import CellReader, Cells, Reading, rows_of, trusted
from evofeat.reading.dates import formats_shown
from evofeat.reading.names import listed, shown

MANY_VALUES = 10
_OR_AS_TEXT = " Or name the column in --categorical or --ignore."
_SLIP_SHARE = 0.02
_SAMPLE_TEXTS = 200
_WITH_UNIT = (
    r"^\s*[-+]?[\d.,]+ ?[^\d\s.,+-][^\d]{0,9}$"
    r"""|^\s*([A-Z]{3} |[A-Z]{1,2}\$ ?|kr\.? ?|'|=")[-+]?[\d.,]+"?\s*$"""
)
_YEAR = r"(19|20)\d\d"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_LIKE_A_DATE = (
    rf"(?i)^\s*({_YEAR}[-/]\d\d|\d\d?[-/.]{_YEAR}|{_MONTH}[- ](19|20)?\d\d)\s*$"
    rf"|^\s*({_YEAR}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]{_YEAR})[ T]"
    rf"|^\s*\d\d?\.? (de )?\pL+\.? (de )?{_YEAR}\s*$"
)


class Inference:
    """Types the columns of some blocks one by one, and keeps notes of what it decided."""

    def __init__(self, source: OpenFile, blocks: Sequence[Block], reader: CellReader) -> None:
        self._source = source
        self._blocks = blocks
        self._reader = reader
        self.rows = rows_of(blocks)
        self.notes: list[str] = []
        self.writings: dict[str, Writing] = {}
        """How the columns were written, where that is more than holds for the whole file."""
        self._zero_padded: list[str] = []

    def feature(self, place: int) -> Any:
        if (stored := self._stored(place)) is not None:
            return stored
        cells = self._cells(place)
        if place in self._source.numeric:
            return self._accepted(cells, self._reader.numbers(cells))
        if (values := self._measurements(cells, place in self._source.textual)) is not None:
            return values
        if (truths := _truths(cells, self._reader.missing)) is not None:
            return truths
        return self._words(cells)

    def category(self, place: int) -> pd.Series:
        """A column declared to hold categories. Numbers stay numbers, unless padded like codes."""
        cells = self._cells(place)
        reading = self._reader.numbers(cells)
        if self._are_plain(cells, reading) and not _is_zero_padded(cells):
            # The values that a file declares are all different, even 1.1 and 1.10.
            spellings = {tidy(cells.texts[code]) for code in np.flatnonzero(reading.has_value)}
            are_distinct = len(spellings) == len(set(reading.values[reading.has_value]))
            if are_distinct or place not in self._source.categorical:
                return pd.Series(reading.values[cells.codes])
        return pd.Series(categories.as_written(cells, self._reader.missing))

    def numbers(self, place: int) -> pd.Series:
        """A column that must hold numbers."""
        if (values := self._stored(place)) is None or values.dtype.kind != "f":
            cells = self._cells(place)
            values = self._accepted(cells, self._reader.numbers(cells), other_remedy="")
        return pd.Series(values)

    def holds_measurements(self, place: int) -> bool:
        """Whether a target is better taken as numbers than as classes."""
        if (values := self._stored(place)) is None:
            cells = self._cells(place)
            reading = self._reader.numbers(cells)
            if reading.is_stray.any() and not _has_few_strays(cells, reading):
                return False
            values = reading.values[cells.codes]
        if values.dtype.kind != "f" or not np.isfinite(values).any():
            return False
        return task_of(values[np.isfinite(values)]) == "regression"

    def label(self, place: int) -> pd.Series:
        """Numbers if all the labels are, and words otherwise. A gap is left as one."""
        cells = self._cells(place)
        reading = self._reader.numbers(cells)
        values = pd.Series(reading.values[cells.codes])
        if self._are_plain(cells, reading):
            return values
        # A rare "-" or "unknown" among numbers is no class.
        is_exact = _is_exact(reading) and not reading.is_stray.any()
        if is_exact and reading.has_value.sum() > 1 and values.isna().mean() <= _SLIP_SHARE:
            return values
        if _has_few_strays(cells, reading):
            trusted(cells, reading, " Or name the column in --categorical.")
        labels = pd.Series(self._words(cells))
        shares = labels.value_counts(normalize=True)
        for label in shares.index[shares <= _SLIP_SHARE]:
            if match_key(label) in NUMBER_GAPS:
                self.notes.append(
                    f"The label {shown(label)} (row {self.rows[np.argmax(labels == label)]}) is "
                    "taken as a class. If it stands for no label, pass it to --missing."
                )
        return labels

    def _are_plain(self, cells: Cells, reading: Reading) -> bool:
        """Whether nothing is lost by holding the cells as floats."""
        others = {match_key(cells.texts[code]) for code in np.flatnonzero(~reading.has_value)}
        is_exact = _is_exact(reading)
        return is_exact and bool(reading.has_value.any()) and others <= GAPS | self._reader.missing

    def _cells(self, place: int) -> Cells:
        return Cells.of(self._source.names[place], place, self._blocks)

    def _stored(self, place: int) -> np.ndarray | None:
        return self._reader.stored(self._source.names[place], place, self._blocks)

    def _accepted(
        self, cells: Cells, reading: Reading, other_remedy: str = _OR_AS_TEXT
    ) -> np.ndarray:
        values, writing = trusted(cells, reading, other_remedy), reading.writing
        self.notes += filter(None, [reading.note])
        if values.dtype.kind == "M":
            formats = formats_shown(cells.distinct.filter(reading.has_value), writing.date_order)
            writing = writing._replace(date_formats=formats)
        self.writings[cells.name] = writing
        return values

    def _measurements(self, cells: Cells, is_stored_as_text: bool) -> np.ndarray | None:
        """The column as numbers or dates, or None if it is better taken as words."""
        # A sample spares reading every name or remark, or thousands of columns of codes, twice.
        sample = cells.texts[:: 1 + len(cells.texts) // _SAMPLE_TEXTS]
        for is_one, read in [(is_number, self._reader.numbers), (parse_date, self._reader.dates)]:
            if not any(map(is_one, sample)):
                continue
            reading = read(cells)
            if not reading.is_stray.any() or _has_few_strays(cells, reading):
                values = self._accepted(cells, reading)
                if values.dtype.kind == "f" and _is_zero_padded(cells):
                    if is_stored_as_text:
                        return None  # the file could have stored numbers, and chose not to
                    self._zero_padded.append(cells.name)
                return values
            if cells.counts[reading.has_value].sum() > cells.counts[reading.is_stray].sum():
                row, text = cells.first(reading.is_stray)
                kind = "numbers" if reading.values.dtype.kind == "f" else "dates"
                self.notes.append(
                    f"{shown(cells.name)} mixes {kind} with text such as {shown(text)} "
                    f"(row {row}), and is read as text."
                )
                return None
        self._note_near_miss(cells)
        return None

    def _note_near_miss(self, cells: Cells) -> None:
        if text := _typical(cells, _LIKE_A_DATE):
            self.notes.append(
                f"{shown(cells.name)} is read as text because {shown(text)} is not a whole date "
                "in a known form. Write it like 2024-01-31 to use it as a date."
            )
        elif text := _typical(cells, _WITH_UNIT):
            unit = re.sub(r"[-+]?[\d.,]*\d[\d.,]*", "", text, count=1).strip()
            self.notes.append(
                f"{shown(cells.name)} is read as text because of the unit in {shown(text)}. "
                f"Remove {shown(unit)} to use it as a number."
            )

    def _words(self, cells: Cells) -> Any:
        values, spellings, notes = categories.merged(cells, self._reader.missing)
        self.writings[cells.name] = Writing(self._reader.options.missing, tuple(spellings.items()))
        self.notes += notes
        return values

    def all_notes(self) -> list[str]:
        if not self._zero_padded:
            return self.notes
        return [
            *self.notes,
            f"Read as numbers in spite of leading zeros: {listed(self._zero_padded)}. "
            "If they are codes, name them in --categorical.",
        ]


def _typical(cells: Cells, pattern: str) -> str | None:
    """The first text of this pattern, if the column has many and little else."""
    if len(cells.texts) < MANY_VALUES:
        return None
    fits = as_mask(pc.match_substring_regex(cells.distinct, pattern))
    return cells.first(fits)[1] if fits.sum() >= max(MANY_VALUES, 0.8 * len(fits)) else None


def _has_few_strays(cells: Cells, reading: Reading) -> bool:
    """Whether the text among numbers or dates is a slip, unlike that in "1, 2, 3, 4+"."""
    is_value = reading.has_value
    n_values, n_strays = cells.counts[is_value].sum(), cells.counts[reading.is_stray].sum()
    if n_strays >= n_values or not n_strays:
        return False
    if n_strays <= max(1, _SLIP_SHARE * n_values):
        return True
    is_measured = is_value.sum() >= MANY_VALUES
    return bool(is_measured and (reading.is_stray.sum() <= 3 or n_strays <= 0.1 * n_values))


def _is_exact(reading: Reading) -> bool:
    return not (reading.note or reading.doubt or (np.abs(reading.values) >= 2**53).any())


def _is_zero_padded(cells: Cells) -> bool:
    return pc.any(pc.match_substring_regex(cells.distinct, r"^\s*0\d+\s*$")).as_py()


def _truths(cells: Cells, missing: Collection[str]) -> Any:
    if len(cells.texts) > 2 * MANY_VALUES:
        return None
    keys = [match_key(text) for text in cells.texts]
    if TRUTHS.keys().isdisjoint(keys) or not set(keys) <= {*TRUTHS, *NUMBER_GAPS, *missing}:
        return None
    return pd.array([TRUTHS.get(key) for key in keys], dtype="boolean").take(cells.codes)
