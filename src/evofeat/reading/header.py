"""Judges from the first rows where a table starts, and whether it starts with names."""

from collections import Counter
from collections.abc import Sequence

from evofeat.cells.dates import parse_date
from evofeat.cells.numbers import is_number, parse_number
from evofeat.cells.words import NUMBER_GAPS, match_key, name_key
from evofeat.reading.blocks import Request
from evofeat.reading.names import shown

MAX_TITLE_ROWS = 50
_JUDGED_COLUMNS = 40
_JUDGED_ROWS = 20
_MIN_ROWS_BELOW = 10

Row = Sequence[str]


def find_header(head: Sequence[Row], rows: Sequence[int], request: Request) -> tuple[int, bool]:
    """The position in ``head`` of the table's first row, and whether that row names the columns."""
    options = request.options
    candidates = head[: MAX_TITLE_ROWS + 1 if options.skip_rows is None else 1]
    if options.header is not False and (top := _row_of_names(candidates, request.expected)) >= 0:
        return top, True
    lengths = Counter(map(len, head[-_JUDGED_ROWS:]))
    width = max(lengths, key=lambda length: (lengths[length], length))
    data = _DataRows(head, width, {*NUMBER_GAPS, *map(match_key, options.missing)})
    top = data.first_table_row(candidates)
    has_header = options.header
    if has_header is None:
        has_header = data.is_header(head[top], head[top + 1 :])
    last = top
    while has_header and (word := data.name_in(last + 1)):
        last, example = last + 1, word
    if last > top:
        raise ValueError(
            f"Row {rows[last]} has {shown(example)} above numbers or dates, like a second header. "
            f"If it holds the names, pass --skip-rows {rows[last] - 1}. If it holds units or "
            "remarks, delete it."
        )
    return top, has_header


def _row_of_names(candidates: Sequence[Row], expected: Sequence[str]) -> int:
    """The first row that holds most of the expected names, or -1."""
    wanted = {name_key(name) for name in expected if not is_number(name)}
    for position, row in enumerate(candidates if wanted else []):
        n_found = len(wanted.intersection(map(name_key, row)))
        if n_found > 1 and 2 * n_found > min(len(wanted), len(row)):
            return position
    return -1


def _is_value(cell: str) -> bool:
    return is_number(cell) or parse_date(cell) is not None


class _DataRows:
    """What the last rows of the head are like. They are surely data, so others are held to them."""

    def __init__(self, head: Sequence[Row], width: int, gaps: set[str]) -> None:
        self._head = head
        self._width = width
        self._gaps = gaps
        half = _JUDGED_COLUMNS // 2
        self._places = sorted({*range(width)[:half], *range(width)[-half:]})
        data = [row for row in head[len(head) // 2 :] if len(row) == width][-_JUDGED_ROWS:]
        self._numeric = [
            place
            for place in self._places
            if (cells := [row[place] for row in data if not self._is_gap(row[place])])
            and 2 * sum(map(_is_value, cells)) > len(cells)
        ]

    def _is_gap(self, cell: str) -> bool:
        return match_key(cell) in self._gaps

    def _values_and_words(self, row: Row) -> tuple[int, int]:
        """What a row has in the columns of numbers and dates."""
        cells = [row[p] for p in self._numeric if p < len(row) and not self._is_gap(row[p])]
        n_values = sum(map(_is_value, cells))
        return n_values, len(cells) - n_values

    def _is_full(self, row: Row) -> bool:
        enough = min(self._width, max(3, self._width // 2 + 1))
        return len(row) >= self._width - 1 and len(_filled(row)) >= enough

    def _is_data(self, row: Row) -> bool:
        n_values, n_words = self._values_and_words(row)
        return n_values > n_words and len(row) >= self._width

    def first_table_row(self, candidates: Sequence[Row]) -> int:
        """Where the titles end. They fill fewer cells than the names and the data do."""
        full = [n for n, row in enumerate(candidates) if self._is_full(row)]
        start = next((n for n in full if not self._numeric or self._is_data(candidates[n])), None)
        if start is None:
            return _fullest(candidates)
        above, below = candidates[:start], self._head[start + 1 :]
        if any(2 * len(_filled(row)) > len(_filled(candidates[start])) for row in above):
            top = _fullest(above if self._numeric else candidates[: start + 1])
            if not self._is_data(candidates[top]):
                return top
        if self.is_header(candidates[start], below):
            return start
        # Without a header, the first rows may just have many gaps.
        return next((n for n, row in enumerate(above) if self._is_data(row)), start)

    def is_header(self, row: Row, below: Sequence[Row]) -> bool:
        if not below:
            return not any(map(_is_value, row))
        n_values, n_words = self._values_and_words(row)
        if n_words > n_values:
            return True
        textual = [p for p in self._places if p not in self._numeric and p < len(row)]
        recurs = [_recurs(row, p, below) for p in textual if not self._is_gap(row[p])]
        if not n_values:
            return 2 * sum(recurs) <= len(recurs)
        # Numbers can be names too: 0, 1, 2 from pandas, or years and wavelengths beside a label.
        if list(row) == [str(number) for number in range(len(row))]:
            return True
        if any(recurs) or len(set(row)) < len(row):
            return False
        if n_words:
            return bool(recurs) or n_values < 2 or self._is_ordered(row)
        return (
            bool(recurs)
            and len(below) >= _JUDGED_ROWS
            and n_values > 2
            and self._is_ordered(row)
            and not self._is_ordered(below[0])
        )

    def name_in(self, position: int) -> str | None:
        """A word above numbers, if the row at this position has nothing in common with the data."""
        row, *below = self._head[position:] or [[]]
        n_values, n_words = self._values_and_words(row)
        if n_values or not n_words or len(row) < self._width or len(below) < _MIN_ROWS_BELOW:
            return None
        places = [place for place in self._places if not self._is_gap(row[place])]
        # Beside a name or an identifier, one word may be a stray, which has other remedies.
        labels = [p for p in places if _recurs(below[-1], p, below[:-1]) and p not in self._numeric]
        if n_words + len(labels) < 2 or any(_recurs(row, place, below) for place in places):
            return None
        return next(row[place].strip() for place in places if place in self._numeric)

    def _is_ordered(self, row: Row) -> bool:
        cells = [row[place] for place in self._numeric if place < len(row)]
        values = [number.value for cell in cells if (number := parse_number(cell, "."))]
        return values in (sorted(values), sorted(values, reverse=True))


def _recurs(row: Row, place: int, others: Sequence[Row]) -> bool:
    return place < len(row) and any(row[place] == o[place] for o in others if place < len(o))


def _filled(row: Row) -> list[str]:
    """A row's cells that are not blank. A ``# remark`` has none, whatever separators it holds."""
    is_remark = row[0].startswith("# ") and len(row[0].split()) > 4
    return [] if is_remark else [cell.strip() for cell in row if cell.strip()]


def _fullest(rows: Sequence[Row]) -> int:
    """A later row wins only by a clear margin, so that a blank or repeated name costs no header."""
    sizes = [len(set(_filled(row))) for row in rows]
    return next((n for n, size in enumerate(sizes) if 3 * size > 2 * max(sizes)), 0)
