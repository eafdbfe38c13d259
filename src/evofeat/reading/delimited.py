"""CSV, TSV and other text with a separator between the cells."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evofeat.cells.numbers import is_number
from evofeat.reading import limits, streams
from evofeat.reading.blocks import OpenFile, Request
from evofeat.reading.layout import Records, tabulate

# In order of preference: a comma is common inside the cells of the others, and a space more so.
_SEPARATORS = "\t;|, "
_FORMAT_NAMES = {",": "CSV", "\t": "TSV", ";": "semicolon-separated", " ": "space-separated"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_SINGLE_QUOTED = r"'((?:[^'\\\r\n]|\\.|'')*+)'"
_SINGLE_QUOTES_NOTE = "Single quotes around a cell are not taken as a part of it."
_SNIFFED_LINES = 100
_SNIFFED_CHARACTERS = 500_000


def open_delimited(path: Path, request: Request) -> OpenFile:
    options = request.options
    csv.field_size_limit(limits.MAX_LINE)
    n_skipped = options.skip_rows or 0
    sample = _sample(path, options.encoding, n_skipped)
    separator = options.separator
    if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
        separator, n_skipped, sample = separator or hint[1], n_skipped + 1, sample[1:]
    separator = separator or _separator_shown(sample)
    if not request.streamed:
        streams.check_text_size(path, separator)
    notes: list[str] = []
    records = _records(path, options.encoding, n_skipped, separator, notes)
    format_name = _FORMAT_NAMES.get(separator, f"{separator!r}-separated")
    # Semicolons and tabs are what spreadsheets write where the comma is the decimal mark.
    return tabulate(format_name, records, request, None if separator in ";\t|" else ".", notes)


def _sample(path: Path, encoding: str | None, n_skipped: int) -> list[str]:
    sample: list[str] = []
    size = 0
    with streams.open_text(path, encoding) as stream:
        for line in itertools.islice(streams.lines(stream), n_skipped, n_skipped + _SNIFFED_LINES):
            sample.append(line)
            size += len(line)
            if size > _SNIFFED_CHARACTERS and len(sample) > 4:
                break
    return sample


def _separator_shown(sample: list[str]) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    text = re.sub(rf'"[^"]*"|(?<![^{_SEPARATORS}\r\n]){_SINGLE_QUOTED}\B', "x", "".join(sample))
    lines = [line for line in re.split(r"[\r\n]+", text) if line.strip()]

    def merit(separator: str) -> float:
        counts = Counter(len(line.split(separator.strip(" ") or None)) for line in lines)
        del counts[1]
        n_agreeing = max(counts.values(), default=0)
        if separator != " ":
            return n_agreeing
        # Spaces must be clearly the best, as "a, b" and "Total cost" have them too.
        return n_agreeing / 2 if n_agreeing >= 0.9 * (len(lines) - 1) else 0

    best = max(_SEPARATORS, key=merit)
    return best if merit(best) > len(lines) / 4 else ","


def _records(
    path: Path, encoding: str | None, n_skipped: int, separator: str, notes: list[str]
) -> Iterator[Records]:
    joined = None
    with streams.open_text(path, encoding) as stream:
        next_row = 1 + sum(1 for _ in itertools.islice(streams.lines(stream), n_skipped))
        for number, chunk in enumerate(streams.chunks(stream)):
            if number == 0 and separator == " ":
                chunk = _without_hash(chunk)
            if (requoted := _in_double_quotes(chunk, separator)) != chunk:
                chunk = requoted
                notes += {_SINGLE_QUOTES_NOTE}.difference(notes)
            has_quotes = '"' in chunk
            split = _split_quoted if has_quotes else _split_plain
            records, next_row = split(chunk, stream, separator, next_row)
            if has_quotes and not joined and (joined := _joined_rows(records, next_row, separator)):
                notes.append(joined)
            yield records


def _without_hash(chunk: str) -> str:
    """NumPy's savetxt puts "# " before its header, which would count as one more name."""
    if found := re.match(r"# (.+)\n(.+)", chunk):
        names, cells = found[1].split(), found[2].split()
        if len(names) == len(cells) and all(map(is_number, cells)):
            return chunk[2:]
    return chunk


def _in_double_quotes(chunk: str, separator: str) -> str:
    """Weka and SQL dumps quote with apostrophes. One that encloses no whole cell is a letter."""
    edge = rf"{re.escape(separator)}\r\n"
    if "'" not in chunk or not re.search(rf"'(?= *(?![^{edge}]))", chunk):
        return chunk

    def requote(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        text = re.sub(r"""\\([\\'"%])|'(')""", r"\1\2", found[1])
        return '"' + text.replace('"', '""') + '"'

    # A cell in double quotes is passed over whole, even if it runs on beyond this chunk.
    cell = rf"""(?<![^{edge}]) *+(?:"(?:[^"]|"")*+|{_SINGLE_QUOTED} *?(?![^{edge}]))"""
    return re.sub(cell, requote, chunk)


def _joined_rows(records: Records, next_row: int, separator: str) -> str | None:
    """Two stray quotation marks in one column make one valid cell of all the rows between them."""
    n_lines = np.diff(records.rows, append=next_row)
    for position in np.flatnonzero(n_lines > 1).tolist():
        cells = records.cells[position].as_py()
        lines = separator.join(cells).splitlines()
        if len(lines) > 1 and {line.count(separator) for line in lines} == {len(cells) - 1} != {0}:
            row = records.rows[position]
            return (
                f"Rows {row} to {row + len(lines) - 1} are read as one, because a quoted cell runs "
                "through them. If they are separate rows, remove the stray quotation marks."
            )
    return None


def _split_plain(chunk: str, _: IO[str], separator: str, first_row: int) -> tuple[Records, int]:
    """Text without quotes needs no parser, and is split several times as fast."""
    if "\r" in chunk:
        chunk = chunk.replace("\r\n", "\n").replace("\r", "\n")
    lines = pc.split_pattern(pa.array([chunk.removesuffix("\n")]), "\n").flatten()
    trimmed = pc.ascii_trim(lines, " " if separator == "\t" else " \t")
    used = np.flatnonzero(pc.binary_length(trimmed).to_numpy())
    if separator == " ":
        cells = pc.ascii_split_whitespace(trimmed.take(used))
    else:
        cells = pc.split_pattern(lines.take(used), separator)
    return Records(first_row + used, cells), first_row + len(lines)


def _split_quoted(chunk: str, rest: IO[str], separator: str, first_row: int) -> tuple[Records, int]:
    """Parse a chunk, and as much of the ``rest`` as its last quoted cell runs into."""
    lines = io.StringIO(chunk, newline="").readlines()
    dialect: dict[str, Any] = {"delimiter": separator, "strict": True}
    # Spaces outside quotes are not part of the cell, though the CSV standard has no place for them.
    mark = re.escape(separator)
    dialect["skipinitialspace"] = separator == " " or bool(
        re.search(rf'{mark} +"[^"{mark}]', chunk)
    )
    if separator == " ":
        lines = [line.rstrip(" \t\r\n") + "\n" for line in lines]
    elif re.search(rf'" +[{mark}\r\n]', chunk):
        padded = re.compile(rf'((?:^|{mark}) *"(?:[^"]|"")*+") +(?=[{mark}\r\n])')
        lines = [padded.sub(r"\1", line) for line in lines]
    reader = csv.reader(itertools.chain(lines, streams.lines(rest)), **dialect)
    rows, records = [], []
    while reader.line_num < len(lines):
        row = first_row + reader.line_num
        try:
            cells = next(reader)
        except csv.Error:
            raise ValueError(
                f"Row {row} has a quotation mark that is not closed where its cell ends. Close it, "
                'and write a quotation mark inside a quoted cell twice, as in "5"" nail".'
            ) from None
        if len(cells) > 1 or '"' in lines[row - first_row] or "".join(cells).strip():
            rows.append(row)
            records.append(cells)
    return Records.of(rows, records), first_row + reader.line_num
