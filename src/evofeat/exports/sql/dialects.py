"""Where the databases differ: names, literals, types, functions and limits."""

import re
from dataclasses import dataclass, field
from typing import Literal

_TABLE_PART = re.compile(r'"((?:[^"]|"")+)"(?=\.|\Z)|([^.]+)')
_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r"})

# Each takes its operands as $a, $b and $c. A dialect lists those that it writes differently.
# A "text" has been cast to text, and a "cell" is of whatever type the table gave it.
_PHRASES = {
    "real": "CAST($a AS DOUBLE)",
    "integer": "CAST($a AS INTEGER)",
    "text": "CAST($a AS TEXT)",
    "trimmed": r"TRIM($a, E' \t\r\n' || CHR(160))",
    "cell is text": "TYPEOF($a) = 'VARCHAR'",
    # No word for a gap has a digit, but for a spreadsheet's #DIV/0!.
    "has digit": "$a ~ '[^#]*[0-9].*'",
    "number or null": "NULLIF(TRY_CAST($a AS DOUBLE), 'NaN')",
    "error": "ERROR($a)",
    "word": "SPLIT_PART($a, ' ', $b)",
    "date": "MAKE_DATE($a, $b, $c)",
    "date as text": "TRIM(CAST($a AS TEXT))",
    "has zone": "$a ~ '.*:.*[-+zZ].*'",
    "seconds": "EPOCH(CAST($a AS TIMESTAMP))",
    "zoned seconds": "EPOCH(CAST($a AS TIMESTAMPTZ))",
    "day number": "DATE '1970-01-01' + CAST($a AS INTEGER)",
    "day": "EXTRACT(DAY FROM $a)",
    "month": "EXTRACT(MONTH FROM $a)",
    "year": "EXTRACT(YEAR FROM $a)",
}


@dataclass(frozen=True, eq=False)
class Dialect:
    title: str
    max_columns: int
    own_phrases: dict[str, str] = field(default_factory=dict)
    fence: str = ""
    """Ends a step, so that the planner does not paste it into every use of its columns."""
    quote: str = '"'
    backslash: Literal["plain", "escapes", "escapes after E"] = "plain"
    max_name_bytes: int | None = None
    ignores_case: bool = True
    traps_range_errors: bool = False

    def phrase(self, key: str) -> str:
        return self.own_phrases.get(key, _PHRASES.get(key, ""))

    def name(self, name: str) -> str:
        if not name and self is not SQLITE:
            raise ValueError(f"{self.title} has no empty names. Give every column a name.")
        return self._quoted(self._stored(name))

    def _stored(self, name: str) -> str:
        """BigQuery's loader puts an underscore for each character that a name may not have."""
        return re.sub(r'[!"$()*,./;?@\[\\\]^`{}~\n\r]', "_", name) if self is BIGQUERY else name

    def _quoted(self, name: str) -> str:
        _check_text(name)
        if self is BIGQUERY:
            return "`" + name.translate(_ESCAPES).replace("`", "\\`") + "`"
        if self is SPARK and "${" in name:
            raise ValueError(
                f"Spark would take part of the name {name!r} for a variable. Rename it."
            )
        return self.quote + name.replace(self.quote, 2 * self.quote) + self.quote

    def as_compared(self, name: str) -> bytes:
        """Two names are one to the database if this is the same for both."""
        _check_text(name)
        name = self._stored(name).lower() if self.quote == "`" else name
        stored = name.encode()[: self.max_name_bytes]
        return stored.lower() if self.ignores_case else stored

    def table(self, table: str) -> str:
        parts = _TABLE_PART.findall(table) if isinstance(table, str) else []
        if not parts:
            raise ValueError(f"table must be the name of a table, but is {table!r}.")
        return ".".join(self._quoted(quoted.replace('""', '"') or bare) for quoted, bare in parts)

    def string(self, text: str) -> str:
        _check_text(text)
        if self.backslash == "escapes":
            # Spark fills in ${variables} before it parses the query.
            return "'" + text.translate(_ESCAPES).replace("${", "\\u0024{") + "'"
        quoted = "'" + text.replace("'", "''") + "'"
        if self.backslash == "escapes after E" and "\\" in text:
            # In a plain string, what a backslash means depends on the server's settings.
            return "E" + quoted.replace("\\", "\\\\")
        return quoted

    def number(self, number: float) -> str:
        text = repr(float(number))
        # Without an exponent, DuckDB reads a decimal, and rounds a long one differently.
        return f"{text}e0" if self is DUCKDB and "e" not in text and len(text) > 15 else text

    def check_width(self, n_columns: int) -> None:
        if n_columns > self.max_columns:
            raise ValueError(
                f"This model needs {n_columns:,} columns at once, but a query for {self.title} "
                f"may have {self.max_columns:,}. Fit it on fewer columns, or export it to Python."
            )


def _check_text(text: str) -> None:
    if re.search("[\0\ud800-\udfff]", text):
        raise ValueError(f"SQL cannot hold a character of {text!r}. Remove it and fit again.")


POSTGRESQL = Dialect(
    "PostgreSQL",
    max_columns=1600,
    own_phrases={
        "real": "CAST($a AS DOUBLE PRECISION)",
        "trimmed": r"BTRIM($a, E' \t\r\n' || CHR(160))",
        "cell is text": "PG_TYPEOF($a) IN ('text', 'varchar', 'bpchar')",
        "has digit": "$a ~ '^[^#]*[0-9]'",
        # Through text, a REAL 0.1 stays 0.1, as it does on its way to Python.
        "number": "CASE WHEN CAST($a AS TEXT) ~ '^[^#]*([0-9]|Inf)'"
        " THEN CAST(CAST($a AS TEXT) AS DOUBLE PRECISION) END",
        "number or null": "CASE WHEN CAST($a AS TEXT)"
        " ~* '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)? *$$'"
        " THEN CAST(CAST($a AS TEXT) AS DOUBLE PRECISION) END",
        "error": "CAST($a AS DOUBLE PRECISION)",
        # JSON writes a date in ISO form whatever the server's DateStyle.
        "date as text": "BTRIM(TO_JSON($a) #>> '{}')",
        "seconds": "CAST(EXTRACT(EPOCH FROM CAST($a AS TIMESTAMP)) AS DOUBLE PRECISION)",
        "zoned seconds": "CAST(EXTRACT(EPOCH FROM CAST($a AS TIMESTAMPTZ)) AS DOUBLE PRECISION)",
    },
    fence="OFFSET 0",
    backslash="escapes after E",
    max_name_bytes=63,
    ignores_case=False,
    traps_range_errors=True,
)
DUCKDB = Dialect("DuckDB", max_columns=50_000)
SQLITE = Dialect(
    "SQLite",
    max_columns=2000,
    own_phrases={
        "min": "MIN($a, $b)",
        "max": "MAX($a, $b)",
        "real": "CAST($a AS REAL)",
        "trimmed": "TRIM($a, CHAR(32, 9, 13, 10, 160))",
        "cell is text": "TYPEOF($a) = 'text'",
        "has digit": "($a GLOB '*[0-9]*' AND $a NOT LIKE '#%')",
        # A cast makes 12 of '12 kg', but only a well-formed number equals its cast.
        "number or null": "CASE WHEN CAST($a AS NUMERIC) = $a THEN CAST($a AS REAL) END",
        # SQLite has no function that raises an error, but it quotes a bad JSON path in one.
        "error": "JSON_EXTRACT('{}', $a)",
        "word": "JSON_EXTRACT('[\"' || REPLACE($a, ' ', '\",\"') || '\"]',"
        " '$$[' || ($b - 1) || ']')",
        "date": "PRINTF('%04d-%02d-%02d', $a, $b, $c)",
        "has zone": "",
        # SQLite counts whole milliseconds, which a Julian day holds only approximately.
        "seconds": "ROUND((JULIANDAY($a) - 2440587.5) * 86400000) / 1000",
        "day number": "$a + 2440587.5",
        "day": "STRFTIME('%d', $a)",
        "month": "STRFTIME('%m', $a)",
        "year": "STRFTIME('%Y', $a)",
    },
    fence="LIMIT -1 OFFSET 0",
)
SPARK = Dialect(
    "Spark",
    max_columns=50_000,
    own_phrases={
        "text": "CAST($a AS STRING)",
        "trimmed": r"BTRIM($a, ' \t\r\n\u00a0')",
        "cell is text": "TYPEOF($a) = 'string'",
        "has digit": "$a RLIKE '^[^#]*[0-9]'",
        "number or null": "NANVL(TRY_CAST($a AS DOUBLE), NULL)",
        "error": "RAISE_ERROR($a)",
        "date as text": "TRIM(CAST($a AS STRING))",
        "has zone": "$a RLIKE ':.*[-+zZ]'",
        "seconds": "TIMESTAMPDIFF(MICROSECOND, TIMESTAMP_NTZ '1970-01-01',"
        " CAST($a AS TIMESTAMP_NTZ)) / 1e6",
        "zoned seconds": "UNIX_MICROS(CAST($a AS TIMESTAMP)) / 1e6",
    },
    quote="`",
    backslash="escapes",
)
BIGQUERY = Dialect(
    "BigQuery",
    max_columns=10_000,
    own_phrases={
        "real": "CAST($a AS FLOAT64)",
        "integer": "CAST($a AS INT64)",
        "text": "CAST($a AS STRING)",
        "trimmed": "TRIM($a)",
        "cell is text": "TYPEOF($a) = 'STRING'",
        "has digit": "REGEXP_CONTAINS($a, '^[^#]*[0-9]')",
        "number or null": "IF(IS_NAN(SAFE_CAST($a AS FLOAT64)), NULL, SAFE_CAST($a AS FLOAT64))",
        "word": "SPLIT($a, ' ')[SAFE_ORDINAL($b)]",
        "date": "DATE($a, $b, $c)",
        "date as text": "TRIM(CAST($a AS STRING))",
        "has zone": "",
        "seconds": "UNIX_MICROS(CAST($a AS TIMESTAMP)) / 1e6",
        "day number": "DATE_FROM_UNIX_DATE(CAST($a AS INT64))",
    },
    quote="`",
    backslash="escapes",
    traps_range_errors=True,
)
SNOWFLAKE = Dialect(
    "Snowflake",
    max_columns=10_000,
    own_phrases={
        "trimmed": r"TRIM($a, ' \t\r\n\u00a0')",
        "cell is text": "IS_VARCHAR(TO_VARIANT($a))",
        "has digit": "REGEXP_LIKE($a, '[^#]*[0-9].*')",
        # TRY_TO_DOUBLE takes only text, and a float loses digits on its way through that.
        "number or null": "CASE WHEN NULLIF(TRY_TO_DOUBLE(TRIM(CAST($a AS TEXT))), 'NaN')"
        " IS NOT NULL THEN CAST($a AS DOUBLE) END",
        "error": "CAST($a AS DOUBLE)",
        "date": "TO_DATE($a || '-' || $b || '-' || $c, 'YYYY-MM-DD')",
        "has zone": "REGEXP_LIKE($a, '.*:.*[-+zZ].*')",
        "seconds": "CAST(DATE_PART(EPOCH_MICROSECOND, CAST($a AS TIMESTAMP_NTZ)) AS DOUBLE) / 1e6",
        "zoned seconds": "CAST(DATE_PART(EPOCH_MICROSECOND, CAST($a AS TIMESTAMP_TZ)) AS DOUBLE)"
        " / 1e6",
    },
    backslash="escapes",
    ignores_case=False,
    traps_range_errors=True,
)

DIALECTS = {
    dialect.title.lower(): dialect
    for dialect in (POSTGRESQL, DUCKDB, SQLITE, SPARK, BIGQUERY, SNOWFLAKE)
}
