"""Reads one column of cells as numbers or dates, and names the cell that is neither."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evofeat.cells.dates import parse_date
from evofeat.cells.numbers import OTHER_MARK, parse_number
from evofeat.cells.values import gap_numbers
from evofeat.cells.words import lacks_value, match_key
from evofeat.cells.writing import Writing
from evofeat.reading import dates, numbers
from evofeat.reading.blocks import Block, OpenFile, TextBlock, as_text
from evofeat.reading.names import as_typed, shown
from evofeat.reading.options import ReadOptions

_EPOCH = np.datetime64("1970-01-01", "us")
_DAY = np.timedelta64(1, "D")


@dataclass(frozen=True)
class Cells:
    """A column of text. Each distinct text is read once; ``codes`` says which each row has."""

    name: str
    rows: np.ndarray
    codes: np.ndarray
    distinct: pa.Array

    @classmethod
    def of(cls, name: str, place: int, blocks: Sequence[Block]) -> "Cells":
        texts = pa.chunked_array(as_text(block.column(place)) for block in blocks)
        encoded = texts.dictionary_encode().combine_chunks()
        return cls(name, rows_of(blocks), encoded.indices.to_numpy(), encoded.dictionary)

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
    writing: Writing
    doubt: str | None
    """Why the values cannot be trusted without an option."""
    note: str | None

    @property
    def has_value(self) -> np.ndarray:
        return ~pd.isna(self.values)


class CellReader:
    """Reads the columns of one file, and holds each to the conventions that it first showed."""

    def __init__(
        self,
        source: OpenFile,
        first_block: Block,
        options: ReadOptions,
        training: Mapping[str, Writing],
    ) -> None:
        self.options = options
        self._source = source
        self._training = training
        self._noted: set[str] = set()
        self.missing = frozenset(map(match_key, options.missing))
        sample = first_block.cells if isinstance(first_block, TextBlock) else pa.array([""])
        self._shown_mark = options.decimal or numbers.mark_shown(sample)
        self._file_mark = self._shown_mark or source.decimal
        trained_marks = Counter(w.decimal for w in training.values() if w.decimal)
        if self._file_mark is None and trained_marks:
            self._file_mark = trained_marks.most_common(1)[0][0]
            if any(numbers.reads_both_ways(sample, mark).any() for mark in OTHER_MARK):
                source.notes.append(
                    f"As in training, the decimal mark is {shown(self._file_mark)} "
                    "(--decimal changes it)."
                )
        elif self._file_mark == ",":
            source.notes.append("The decimal mark is a comma.")
        elif self._file_mark is None and numbers.reads_both_ways(sample, ".").any():
            source.notes.append(
                "Nothing shows whether a point, as in 1.234, is the decimal mark. It is taken to "
                "be; pass --decimal , if it groups thousands."
            )
        self.mark = self._file_mark or "."
        decimal = None if self._file_mark == source.decimal == "." else self._file_mark
        self.writing = Writing(options.missing, decimal=decimal)
        """What holds for every column, unless the format says so anyway."""
        self._marks: dict[str, str] = {}
        self._orders: dict[str, str | None] = {}

    def note_once(self, name: str, note: str | None) -> None:
        """One note for a column, however many blocks would give one."""
        if note and name not in self._noted:
            self._noted.add(name)
            self._source.notes.append(note)

    def _own_mark(self, cells: Cells) -> str | None:
        if self.options.decimal:
            return None
        if mark := self._marks.get(cells.name) or numbers.mark_shown(cells.distinct):
            return self._marks.setdefault(cells.name, mark)
        trained = self._training.get(cells.name)
        if trained and not (trained.literal or self._shown_mark):
            # A format's own mark settles 1.234, which programs write, but hardly 1,234.
            return trained.decimal if numbers.reads_both_ways(cells.distinct, ",").any() else None
        return None

    def numbers(self, cells: Cells) -> Reading:
        own_mark = self._own_mark(cells)
        mark = own_mark or self.mark
        values, is_stray, has_unit, signs = self._parse_numbers(cells, mark)
        is_grouped = numbers.reads_both_ways(cells.distinct, OTHER_MARK[mark])
        doubt = note = None
        if is_grouped.any() and not (own_mark or self._file_mark):
            row, text = cells.first(is_grouped)
            doubt = (
                f"Row {row} has {shown(text)} in {shown(cells.name)}, and nothing shows whether "
                "that comma is a decimal mark. Pass --decimal , if so, or --decimal . if not."
            )
        is_foreign = (mark != self.mark) & (np.floor(values) < values)
        notable = np.flatnonzero((has_unit | is_grouped | is_foreign) & ~np.isnan(values))
        if notable.size:
            text, value = cells.texts[notable[0]].strip(), values[notable[0]]
            note = f"In {shown(cells.name)}, {shown(text)} is read as {value:.15g}."
        decimal = mark if signs or mark != self.mark else self.writing.decimal
        writing = self.writing._replace(decimal=decimal, signs=signs)
        return Reading(values, is_stray, writing, doubt, note)

    def _parse_numbers(
        self, cells: Cells, mark: str
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, str]:
        """The values, which texts are stray, which have a unit, and all the signs in use."""
        values = numbers.plain_numbers(pc.ascii_trim_whitespace(cells.distinct), mark).copy()
        is_stray = np.zeros(len(values), dtype=bool)
        units, signs = np.full(len(values), ""), set()
        for code in np.flatnonzero(~np.isfinite(values)):
            text = cells.texts[code]
            if self._is_gap(text):
                values[code] = np.nan
            elif number := parse_number(text, mark):
                values[code], units[code] = number
                signs.update(re.findall(rf"[^\d{mark}a-zA-Z+-]|-$", text.strip()))
            else:
                is_stray[code] = True
        has_unit = units != ""
        if has_unit.any():
            # Dollars among euros are not an amount of either.
            is_odd = has_unit & (units != Counter(units[has_unit]).most_common(1)[0][0])
            values[is_odd], is_stray[is_odd] = np.nan, True
        values = numbers.without_codes(values, self.options.missing, mark)
        return values, is_stray, has_unit, "".join(sorted(signs))

    def dates(self, cells: Cells) -> Reading:
        values = dates.iso_moments(cells.distinct)
        others = np.flatnonzero(np.isnat(values))
        parsed = [parse_date(cells.texts[code]) for code in others]
        is_gap, is_ambiguous = np.zeros((2, len(values)), dtype=bool)
        for code in range(len(values)) if self.missing else others.tolist():
            is_gap[code] = self._is_gap(cells.texts[code])
        order = self.options.date_order or self._orders.get(cells.name) or dates.order_shown(parsed)
        is_ambiguous[others] = [bool(date and date.depends_on_order) for date in parsed]
        doubt = note = None
        trained = self._training.get(cells.name, self.writing)
        if order is None and is_ambiguous.any() and (order := trained.date_order):
            note = (
                f"As in training, the dates in {shown(cells.name)} are in {order} order "
                "(--date-order changes it)."
            )
        self._orders[cells.name] = order
        spans = [date and date.since_1970(order) for date in parsed]
        values[others] = _EPOCH + np.array(spans, dtype="timedelta64[us]")
        writing = Writing(self.options.missing, date_order=order)
        is_gap |= _are_gap_dates(values, writing)
        values[is_gap] = np.datetime64("NaT", "s")
        if order is None and is_ambiguous.any():
            row, text = cells.first(is_ambiguous)
            doubt = (
                f"Row {row} has {shown(text)} in {shown(cells.name)}, and no date there shows "
                "whether the day or the month comes first. Pass --date-order dmy or mdy."
            )
        return Reading(values, np.isnat(values) & ~is_gap, writing, doubt, note)

    def _is_gap(self, text: str) -> bool:
        return lacks_value(text) or (bool(self.missing) and match_key(text) in self.missing)

    def stored(self, name: str, place: int, blocks: Sequence[Block]) -> np.ndarray | None:
        """A column that the file itself stores as numbers or dates; None for any other."""
        if isinstance(blocks[0], TextBlock):
            return None
        column = pa.chunked_array(block.column(place) for block in blocks)
        if pa.types.is_date(column.type) or pa.types.is_timestamp(column.type):
            moments = column.cast(pa.timestamp("us"), safe=False).to_numpy()
            return np.where(
                _are_gap_dates(moments, self.writing), np.datetime64("NaT", "s"), moments
            )
        if pa.types.is_duration(column.type):
            return column.to_numpy() / _DAY
        if pa.types.is_decimal(column.type):
            column = column.cast(pa.string())  # rounds as the same digits in a CSV file would
        elif not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
            return None
        values = column.cast(pa.float64(), safe=False).to_numpy()
        values = numbers.without_codes(values, self.options.missing)
        check_finite(name, rows_of(blocks), values)
        return values


def _are_gap_dates(moments: np.ndarray, writing: Writing) -> np.ndarray:
    return np.isin((moments - _EPOCH) / _DAY, gap_numbers(writing, "date"))


def rows_of(blocks: Sequence[Block]) -> np.ndarray:
    return np.concatenate([block.rows for block in blocks])


def trusted(cells: Cells, reading: Reading, other_remedy: str = "") -> np.ndarray:
    """Each row's value, unless a cell is stray, infinite or open to two readings."""
    if reading.is_stray.any():
        row, text = cells.first(reading.is_stray)
        n_others = cells.counts[reading.is_stray].sum() - 1
        others = f" (one of {n_others + 1:,} such cells)" if n_others else ""
        kind = "dates" if reading.values.dtype.kind == "M" else "numbers"
        flag = as_typed("--missing", text)
        remedy = f"Correct it, or {f'pass {flag}' if flag else 'blank it'} if it stands for a gap."
        remedy += other_remedy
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
