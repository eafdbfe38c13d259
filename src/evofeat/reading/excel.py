"""One sheet of an Excel or OpenDocument workbook."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from evofeat.reading import limits
from evofeat.reading.blocks import BLOCK_CELLS, OpenFile, Request
from evofeat.reading.layout import HEAD_ROWS, Records, tabulate
from evofeat.reading.names import Names, listed, shown
from evofeat.reading.numbers import mark_shown

_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_SAVE_AS_CSV = "Delete whatever lies outside the table, or save the sheet as CSV."


def open_excel(path: Path, request: Request) -> OpenFile:
    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        # Given a stream, calamine goes by the contents and not by the file's extension.
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            sheet, names = _choose_sheet(workbook, request.options.sheet), workbook.sheet_names
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"This is not a workbook that can be read ({error}). If it is a zip archive, unpack "
            "it. If it is damaged or has a password, save it again without one."
        ) from None
    mark = request.options.decimal or _decimal_mark(sheet)
    source = tabulate("Excel", _records(sheet, mark, request.options.skip_rows or 0), request)
    source.decimal = mark
    if len(names) > 1 and request.options.sheet is None:
        others = listed(shown(name) for name in names if name != sheet.name)
        source.notes.insert(0, f"Took the sheet {shown(sheet.name)}; --sheet can choose {others}.")
    return source


def _check_size(path: Path) -> None:
    """A sheet is loaded whole, as a rectangle out to its farthest cell."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > limits.MAX_WORKBOOK_BYTES:
            raise ValueError(
                f"The workbook is over the limit of {limits.MAX_WORKBOOK_BYTES:,} bytes once "
                f"unpacked. {_SAVE_AS_CSV}"
            )
        for member in members:
            if member.filename.startswith("xl/worksheets/"):
                with archive.open(member) as stream:
                    _check_extent(stream.read(4096))


def _check_extent(start: bytes) -> None:
    if extent := _EXTENT.search(start):
        letters, rows = extent[1].decode(), int(extent[2])
        columns = sum((ord(letter) - 64) * 26**n for n, letter in enumerate(reversed(letters)))
        if rows * columns > limits.MAX_SHEET_CELLS:
            raise ValueError(
                f"A sheet reaches to the cell {letters}{rows}, which is over the limit of "
                f"{limits.MAX_SHEET_CELLS:,} cells. {_SAVE_AS_CSV}"
            )


def _choose_sheet(workbook: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    """The sheet asked for, or else the first visible one that has room for a table."""
    names = workbook.sheet_names
    if wanted is None:
        for details in workbook.sheets_metadata:
            if details.visible == SheetVisibleEnum.Visible:
                sheet = workbook.get_sheet_by_name(details.name)
                if sheet.height > 1 and sheet.width > 1:
                    return sheet
        return workbook.get_sheet_by_index(0)
    place = Names(names).named(wanted)
    if place is None and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        place = int(wanted) - 1
    if place is None:
        raise ValueError(
            f"There is no sheet {shown(wanted)}. The sheets are {listed(map(shown, names), 12)}."
        )
    return workbook.get_sheet_by_index(place)


def _decimal_mark(sheet: CalamineSheet) -> str:
    """That of the numbers typed as text. True numbers are written out to agree with them."""
    rows = sheet.to_python(nrows=HEAD_ROWS)
    typed = [value for row in rows for value in row if value and isinstance(value, str)]
    return mark_shown(pa.array(typed, pa.string())) or "."


def _records(sheet: CalamineSheet, mark: str, n_skipped: int) -> Iterator[Records]:
    rows, records = [], []
    for row, values in enumerate(sheet.iter_rows() if sheet.height else [], start=1):
        cells = [_text(value, mark) for value in values]
        if row > n_skipped and any(cells):
            rows.append(row)
            records.append(cells)
        if len(rows) * sheet.width >= BLOCK_CELLS:
            yield Records.of(rows, records)
            rows, records = [], []
    yield Records.of(rows, records)


def _text(value: object, mark: str) -> str:
    """Cells become text because a sheet, like a CSV file, may mix types in one column."""
    if isinstance(value, datetime.timedelta):
        value = value / datetime.timedelta(days=1)
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        # A fourth decimal keeps 1.234 from being read as thousands.
        return (text + "0" * (mark == "," and text[-4:-3] == ".")).replace(".", mark)
    return str(value)
