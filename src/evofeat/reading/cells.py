"""Reads one column of cells as numbers or dates, and names the cell that is neither."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evofeat.reading import dates, numbers
from evofeat.reading.names import shown
from evofeat.reading.options import Notation, ReadOptions
from evofeat.reading.source import Block, OpenFile, TextBlock, as_text
from evofeat.reading.words import NUMBER_GAPS, match_key


@dataclass(frozen=True)
class Cells:
    """A column of text. Each distinct text is read once; ``codes`` says which each row has."""

    name: str
    rows: np.ndarray
    codes: np.ndarray
    distinct: pa.Array

    @classmethod
    def of(cls, name: str, rows: np.ndarray, parts: Sequence[pa.Array]) -> "Cells":
        encoded = pa.chunked_array(map(as_text, parts)).dictionary_encode().combine_chunks()
        return cls(name, rows, encoded.indices.to_numpy(), encoded.dictionary)

    @cached_property
    def texts(self) -> list[str]:
        return self.distinct.to_pylist()

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.distinct))

    def first(self, chosen: np.ndarray) -> tuple[int, str]:
        """The first row that has one of the ``chosen`` distinct texts, and that text."""
        position = np.argmax(chosen[self.codes])
        return int(self.rows[position]), self.texts[self.codes[position]].strip()


class Reading(NamedTuple):
    """Each distinct text of a column as a number or a date."""

    values: np.ndarray
    is_stray: np.ndarray
    """The texts that are neither such a value nor a gap."""
    doubt: str | None = None
    """Why the values cannot be trusted without an option."""
    note: str | None = None


class CellReader:
    """Reads the columns of one file, and holds each to the conventions that it first showed."""

    def __init__(
        self, source: OpenFile, first_block: Block, options: ReadOptions, training: Notation
    ) -> None:
        self.options = options
        self._source = source
        self._training = training
        self._noted: set[str] = set()
        self.missing = frozenset(map(match_key, options.missing))
        sample = first_block.cells if isinstance(first_block, TextBlock) else pa.array([""])
        self._file_mark = options.decimal or numbers.mark_shown(sample) or source.decimal
        if self._file_mark is None and training.decimal:
            self._file_mark = training.decimal
            if any(numbers.reads_both_ways(sample, mark).any() for mark in numbers.OTHER_MARK):
                source.notes.append(
                    f"As in training, the decimal mark is {shown(training.decimal)} "
                    "(--decimal changes it)."
                )
        elif self._file_mark == ",":
            source.notes.append("The decimal mark is a comma.")
        elif self._file_mark is None and numbers.reads_both_ways(sample, ".").any():
            source.notes.append(
                "Nothing shows whether a point, as in 1.234, is the decimal mark. It is taken to "
                "be; pass --decimal , if it groups thousands."
            )
        self._marks: dict[str, str] = {}
        self._orders: dict[str, str | None] = {}

    @property
    def mark(self) -> str:
        return self._file_mark or "."

    @property
    def notation(self) -> Notation:
        """What the cells or the options settled, and the format did not."""
        orders = set(self._orders.values()) - {None}
        return Notation(
            decimal=None if self._file_mark == self._source.decimal else self._file_mark,
            date_order=orders.pop() if len(orders) == 1 else None,
        )

    def note_once(self, name: str, note: str | None) -> None:
        """One note for a column, however many blocks would give one."""
        if note and name not in self._noted:
            self._noted.add(name)
            self._source.notes.append(note)

    def numbers(self, cells: Cells) -> Reading:
        shown_mark = None if self.options.decimal else numbers.mark_shown(cells.distinct)
        own_mark = self._marks.get(cells.name) or shown_mark
        if own_mark:
            self._marks[cells.name] = own_mark
        mark = own_mark or self.mark
        values, is_stray, has_unit = self._parse_numbers(cells, mark)
        is_grouped = numbers.reads_both_ways(cells.distinct, numbers.OTHER_MARK[mark])
        doubt = note = None
        if is_grouped.any() and not (own_mark or self._file_mark):
            row, text = cells.first(is_grouped)
            doubt = (
                f"Row {row} has {shown(text)} in {shown(cells.name)}, and nothing shows whether "
                "that comma is a decimal mark. Pass --decimal , if so, or --decimal . if not."
            )
        is_foreign = (mark != self.mark) & (np.floor(values) < values)
        if (
            notable := np.flatnonzero((has_unit | is_grouped | is_foreign) & ~np.isnan(values))
        ).size:
            text, value = cells.texts[notable[0]].strip(), values[notable[0]]
            note = f"In {shown(cells.name)}, {shown(text)} is read as {value:.15g}."
        return Reading(values, is_stray, doubt, note)

    def _parse_numbers(self, cells: Cells, mark: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The values, which texts are stray, and which have a currency or percent sign."""
        values = numbers.plain_numbers(pc.ascii_trim_whitespace(cells.distinct), mark).copy()
        is_stray = np.zeros(len(values), dtype=bool)
        units = np.full(len(values), "")
        for code in np.flatnonzero(~np.isfinite(values)):
            text = cells.texts[code]
            if self._is_gap(text):
                values[code] = np.nan
            elif number := numbers.parse_number(text, mark):
                values[code], units[code] = number
            else:
                is_stray[code] = True
        has_unit = units != ""
        if has_unit.any():
            # Dollars among euros are not an amount of either.
            is_odd = has_unit & (units != Counter(units[has_unit]).most_common(1)[0][0])
            values[is_odd], is_stray[is_odd] = np.nan, True
        return numbers.without_codes(values, self.options.missing, mark), is_stray, has_unit

    def dates(self, cells: Cells) -> Reading:
        values = dates.iso_moments(cells.texts)
        others = np.flatnonzero(np.isnat(values))
        parsed = [dates.parse_date(cells.texts[code]) for code in others]
        is_gap, is_ambiguous = np.zeros((2, len(values)), dtype=bool)
        for code in range(len(values)) if self.missing else others.tolist():
            is_gap[code] = self._is_gap(cells.texts[code])
        order = self.options.date_order or self._orders.get(cells.name) or dates.order_shown(parsed)
        is_ambiguous[others] = list(map(dates.depends_on_order, parsed))
        doubt = note = None
        if order is None and is_ambiguous.any() and (order := self._training.date_order):
            note = (
                f"As in training, the dates in {shown(cells.name)} are in {order} order "
                "(--date-order changes it)."
            )
        self._orders[cells.name] = order
        values[others] = dates.as_moments(parsed, order)
        values[is_gap] = np.datetime64("NaT", "s")
        if order is None and is_ambiguous.any():
            row, text = cells.first(is_ambiguous)
            doubt = (
                f"Row {row} has {shown(text)} in {shown(cells.name)}, and no date there shows "
                "whether the day or the month comes first. Pass --date-order dmy or mdy."
            )
        return Reading(values, np.isnat(values) & ~is_gap, doubt, note)

    def _is_gap(self, text: str) -> bool:
        key = match_key(text)
        return key in NUMBER_GAPS or key in self.missing

    def stored(self, name: str, rows: np.ndarray, parts: Sequence[pa.Array]) -> np.ndarray | None:
        """A column that the file itself stores as numbers or dates; None for any other."""
        column, kind = pa.chunked_array(parts), parts[0].type
        if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
            return column.cast(pa.timestamp("us"), safe=False).to_numpy()
        if pa.types.is_duration(kind):
            return column.to_numpy() / np.timedelta64(1, "D")
        if pa.types.is_decimal(kind):
            column = column.cast(pa.string())  # rounds as the same digits in a CSV file would
        elif not (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
            return None
        values = column.cast(pa.float64(), safe=False).to_numpy()
        values = numbers.without_codes(values, self.options.missing)
        check_finite(name, rows, values)
        return values


def trusted(cells: Cells, reading: Reading, remedy: str) -> np.ndarray:
    """Each row's value, unless a cell is stray, infinite or open to two readings."""
    if reading.is_stray.any():
        row, text = cells.first(reading.is_stray)
        n_others = cells.counts[reading.is_stray].sum() - 1
        others = f" (one of {n_others + 1:,} such cells)" if n_others else ""
        kind = "dates" if reading.values.dtype.kind == "M" else "numbers"
        if match_key(text) == match_key(cells.name):
            remedy = "The header seems to be repeated there: delete that row."
        elif row == cells.rows[0] and not re.search(r"\d", text):
            remedy += " If that row holds units or remarks, delete it."
        raise ValueError(
            f"Row {row} has {shown(text)} in {shown(cells.name)}, a column of {kind}{others}. "
            + remedy
        )
    if reading.doubt:
        raise ValueError(reading.doubt)
    values = reading.values[cells.codes]
    if values.dtype.kind == "f":
        check_finite(cells.name, cells.rows, values)
    return values


def check_finite(name: str, rows: np.ndarray, values: np.ndarray) -> None:
    if (infinite := np.flatnonzero(np.isinf(values))).size:
        raise ValueError(
            f"Row {rows[infinite[0]]} has an infinite value in {shown(name)}. Replace it with a "
            "number, or pass --missing inf to read it as a gap."
        )


def has_value(reading: Reading) -> np.ndarray:
    return ~pd.isna(reading.values)
