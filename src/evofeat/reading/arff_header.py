"""The declarations at the top of an ARFF file, and ARFF's quoting."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass

from evofeat.reading import limits
from evofeat.reading.names import shown

VALUE = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_CELL = re.compile(rf"""\s*+((?:{VALUE})|[^,%'"][^,%]*+|)\s*(,|%.*|$)""")
_ATTRIBUTE = re.compile(rf"@attribute\s+({VALUE}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_FIELDS = dict(
    zip(
        ["yyyy", "yy", "MMMM", "MMM", "MM", "M", "dd", "d", "EEEE", "EEE"],
        ["%Y", "%y", "%B", "%b", "%m", "%m", "%d", "%d", "%A", "%a"],
        strict=True,
    )
) | dict(
    zip(
        ["HH", "H", "hh", "h", "mm", "ss", "SSS", "a", "Z", "X", "XXX", "z"],
        ["%H", "%H", "%I", "%I", "%M", "%S", "%f", "%p", "%z", "%z", "%z", "%Z"],
        strict=True,
    )
)
_DEFAULT_DATE = "yyyy-MM-dd'T'HH:mm:ss"


@dataclass(frozen=True)
class Attribute:
    name: str
    is_number: bool = False
    """Also true of a nominal ``{0, 1}``, which is how sparse files declare their flags."""
    values: frozenset[str] | None = None
    date_format: str | None = None
    omitted: str = ""
    """What a sparse row means by leaving this attribute out: the value that Weka stores as 0."""

    def read(self, cell: str, row: int) -> str:
        """A cell as plain text, with a date in ISO form and nothing for a gap."""
        if cell == "?":
            return ""
        text = unquoted(cell)
        if self.values is not None and text not in self.values:
            raise ValueError(
                f"Row {row} has {shown(text)} in {shown(self.name)}, which is not among the values "
                "declared for it. Correct it, or add it to the @attribute line."
            )
        if self.date_format is None:
            return text
        try:
            return datetime.datetime.strptime(text, self.date_format).isoformat()
        except ValueError:
            raise ValueError(
                f"Row {row} has {shown(text)} in {shown(self.name)}, which is not a date of the "
                "declared form. Correct it, or the @attribute line."
            ) from None


def read_attributes(lines: Iterator[tuple[int, str]]) -> list[Attribute]:
    """Read up to and including the ``@data`` line."""
    attributes: list[Attribute] = []
    for row, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if declared := _ATTRIBUTE.fullmatch(line):
            attributes.append(_attribute(unquoted(declared[1]), declared[2], row))
            limits.check_columns(len(attributes))
        elif not line.lower().startswith("@relation"):
            raise ValueError(
                f"Row {row}, {shown(line)}, should be an ARFF @attribute or @data line."
            )
    raise ValueError("This ARFF file is empty or ends before @data. Check that it is complete.")


def _attribute(name: str, declaration: str, row: int) -> Attribute:
    if declaration.startswith("{") and "}" in declaration:
        inside = declaration[1 : declaration.rindex("}")]
        values = [unquoted(cell) for cell in split_cells(inside, row)]
        return Attribute(name, values == ["0", "1"], frozenset(values), omitted=values[0])
    kind, *details = declaration.partition("%")[0].split(maxsplit=1) or [""]
    if kind.lower() in ("numeric", "real", "integer"):
        return Attribute(name, is_number=True, omitted="0")
    if kind.lower() == "string":
        return Attribute(name)
    if kind.lower() == "date":
        pattern = unquoted(details[0].strip()) if details else _DEFAULT_DATE
        return Attribute(name, date_format=_strptime_format(pattern, row), omitted="1970-01-01")
    raise ValueError(
        f"Row {row} declares {shown(name)} as {shown(declaration)}. "
        "Only numeric, string, date and {nominal} attributes can be read."
    )


def _strptime_format(java_pattern: str, row: int) -> str:
    def translate(found: re.Match[str]) -> str:
        if found[0].startswith("'"):
            return found[0].strip("'")
        if found[0] not in _JAVA_FIELDS:
            raise ValueError(
                f"Row {row} has {found[0]!r} in its date format, which cannot be read. "
                "Write the dates as yyyy-MM-dd."
            )
        return _JAVA_FIELDS[found[0]]

    return re.sub(r"'[^']*'|([A-Za-z])\1*", translate, java_pattern)


def split_cells(line: str, row: int) -> list[str]:
    """The comma-separated cells of a line, still in their quotes, without a closing comment."""
    if not re.search("['\"%]", line):
        return [cell.strip() for cell in line.split(",")]
    cells, position = [], 0
    while found := _CELL.match(line, position):
        cells.append(found[1].strip())
        if found[2] != ",":
            return cells
        position = found.end()
    raise ValueError(f"Row {row} has a quotation mark that is not closed where its value ends.")


def unquoted(cell: str) -> str:
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return cell
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), cell[1:-1])
