"""Where the databases differ: names, literals, types and limits."""

import re
from dataclasses import dataclass
from string import Template

from evofeat.table.schema import Column, Kind

_TABLE_PART = re.compile(r'"((?:[^"]|"")+)"(?=\.|\Z)|([^.]+)')


@dataclass(frozen=True)
class Dialect:
    title: str
    real: str
    least: str
    greatest: str
    numbers: dict[Kind, str]
    """How a column ``$x`` of each kind becomes a float, or NULL for a gap."""
    fence: str
    """Ends a step, so that the planner does not paste it into every use of its columns."""
    max_columns: int
    max_name_bytes: int | None = None
    ignores_case: bool = True
    traps_range_errors: bool = False
    """Whether overflow and underflow end the query, instead of giving infinity and zero."""

    def name(self, name: str) -> str:
        self._check_text(name)
        if not name and self is not SQLITE:
            raise ValueError(f"{self.title} has no empty names. Give every column a name.")
        return '"' + name.replace('"', '""') + '"'

    def as_compared(self, name: str) -> bytes:
        """Two names are one to the database if this is the same for both."""
        stored = name.encode()[: self.max_name_bytes]
        return stored.lower() if self.ignores_case else stored

    def table(self, table: str) -> str:
        parts = _TABLE_PART.findall(table) if isinstance(table, str) else []
        if not parts:
            raise ValueError(f"table must be the name of a table, but is {table!r}.")
        return ".".join(self.name(quoted.replace('""', '"') or bare) for quoted, bare in parts)

    def string(self, text: str) -> str:
        self._check_text(text)
        quoted = "'" + text.replace("'", "''") + "'"
        if self is POSTGRESQL and "\\" in text:
            # In a plain string, what a backslash means depends on the server's settings.
            return "E" + quoted.replace("\\", "\\\\")
        return quoted

    def number(self, number: float) -> str:
        text = repr(float(number))
        # Without an exponent, DuckDB reads a decimal and rounds it differently.
        return f"{text}e0" if self is DUCKDB and "e" not in text else text

    def label(self, label: object) -> str:
        if isinstance(label, bool):
            return "TRUE" if label else "FALSE"
        if isinstance(label, float):
            return self.as_real(self.number(label))
        return str(label) if isinstance(label, int) else self.string(str(label))

    def as_real(self, expression: str) -> str:
        return f"CAST({expression} AS {self.real})"

    def as_number(self, cells: str, kind: Kind) -> str:
        return Template(self.numbers[kind]).substitute(x=cells)

    def part_of_date(self, part: str, days: str) -> str:
        if self is SQLITE:
            code = {"day": "d", "month": "m", "year": "Y"}[part]
            return self.as_real(f"STRFTIME('%{code}', {days} + 2440587.5)")
        date = f"DATE '1970-01-01' + CAST({days} AS INTEGER)"
        return self.as_real(f"EXTRACT({part.upper()} FROM {date})")

    def equals(self, cells: str, value: str | float) -> str:
        if isinstance(value, str):
            return f"CAST({cells} AS TEXT) = {self.string(value)}"
        if not isinstance(value, int):
            return f"{self.as_real(cells)} = {self.number(value)}"
        # Quoted, a code takes the type of the column, be that integer, boolean or text.
        return f"{cells} = '{value}'" if self is POSTGRESQL else f"{cells} = {value}"

    def is_gap(self, cells: str, column: Column) -> str:
        if column.kind != "category":
            return f"{self.as_number(cells, column.kind)} IS NULL"
        if self is SQLITE or any(isinstance(value, str) for value in column.categories):
            return f"{cells} IS NULL"
        # Codes may be held in any type, and of those only the floats have a NaN.
        return f"{cells} IS NULL OR LOWER(CAST({cells} AS TEXT)) = 'nan'"

    def extreme(self, function: str, items: list[str]) -> str:
        """``least`` or ``greatest`` of many items. SQLite's functions take only so many."""
        while len(items) > 1:
            groups = (items[start : start + 50] for start in range(0, len(items), 50))
            items = [f"{function}({', '.join(g)})" if len(g) > 1 else g[0] for g in groups]
        return items[0]

    def check_width(self, n_columns: int) -> None:
        if n_columns > self.max_columns:
            raise ValueError(
                f"This model needs {n_columns:,} columns at once, but a query for {self.title} "
                f"may have {self.max_columns:,}. Fit it on fewer columns, or export it to Python."
            )

    def _check_text(self, text: str) -> None:
        if re.search("[\0\ud800-\udfff]", text):
            raise ValueError(f"SQL cannot hold a character of {text!r}. Remove it and fit again.")


POSTGRESQL = Dialect(
    title="PostgreSQL",
    real="DOUBLE PRECISION",
    least="LEAST",
    greatest="GREATEST",
    numbers={
        "number": "NULLIF(CAST($x AS DOUBLE PRECISION), 'NaN')",
        "boolean": "CAST(CAST($x AS INTEGER) AS DOUBLE PRECISION)",
        "date": "CAST(EXTRACT(EPOCH FROM $x) AS DOUBLE PRECISION) / 86400",
    },
    fence="OFFSET 0",
    max_columns=1600,
    max_name_bytes=63,
    ignores_case=False,
    traps_range_errors=True,
)
DUCKDB = Dialect(
    title="DuckDB",
    real="DOUBLE",
    least="LEAST",
    greatest="GREATEST",
    numbers={
        "number": "NULLIF(CAST($x AS DOUBLE), CAST('NaN' AS DOUBLE))",
        "boolean": "CAST($x AS DOUBLE)",
        "date": "EPOCH($x) / 86400",
    },
    fence="",
    max_columns=50_000,
)
SQLITE = Dialect(
    title="SQLite",
    real="REAL",
    least="MIN",
    greatest="MAX",
    numbers={
        # Importing a CSV file leaves an empty string for a gap.
        "number": "CAST(NULLIF($x, '') AS REAL)",
        "boolean": "CAST(NULLIF(REPLACE(LOWER($x), 'true', '1'), '') AS REAL)",
        # SQLite counts whole milliseconds, which a Julian day holds only approximately.
        "date": "ROUND((JULIANDAY($x) - 2440587.5) * 86400000) / 86400000",
    },
    fence="LIMIT -1 OFFSET 0",
    max_columns=2000,
)

DIALECTS = {"postgresql": POSTGRESQL, "duckdb": DUCKDB, "sqlite": SQLITE}
