"""Read a column as days since 1970: dates, ISO text, or text in the training file's format."""

import re
from collections.abc import Callable

from evofeat.cells.writing import Writing
from evofeat.exports.sql.expressions import Expressions
from evofeat.exports.sql.steps import Sql

_FORMAT = re.compile(r"%([dmbBYy])[-/., ]+%([dmbBYy])[-/., ]+%([dmbBYy])(?:[, ].*)?")
_PARTS = str.maketrans("bBY", "mmy")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SEPARATORS = ("/", "-", ".", ",", ":", "am", "pm", "  ", "  ")


class Dates:
    def __init__(
        self, expressions: Expressions, name: str, writing: Writing, refusal: Callable[[Sql], Sql]
    ) -> None:
        self._sql = expressions
        self._name = name
        self._refusal = refusal
        shapes = filter(None, map(_FORMAT.fullmatch, writing.date_formats))
        orders = ("".join(shape.groups()).translate(_PARTS) for shape in shapes)
        self._order = next((order for order in orders if set(order) == set("dmy")), "")

    def days(self, cell: Sql) -> Sql:
        sql = self._sql
        text = self._named(sql.say("date as text", cell), "text")
        is_iso, has_digit = sql.say("$a LIKE '____-__-__%'", text), sql.say("has digit", text)
        seconds = sql.say("seconds", text)
        if sql.dialect.phrase("has zone"):
            # Text without a zone must not take that of the connection.
            seconds = sql.case(
                [(sql.say("has zone", text), sql.say("zoned seconds", text))], seconds
            )
        branches = [(is_iso, seconds)]
        if self._order:
            branches.append(self._from_words(text, sql.say("$a AND NOT $b", has_digit, is_iso)))
        refusal = sql.case([(has_digit, self._refusal(text))])
        return sql.say("$a / 86400", sql.coalesce(sql.case(branches), sql.say("real", refusal)))

    def _named(self, value: Sql, suffix: str) -> Sql:
        return self._sql.named(value, f"{self._name}_{suffix}", "inputs")

    def _from_words(self, text: Sql, applies: Sql) -> tuple[Sql, Sql]:
        """A test of whether the text has at most a date and a time, and its seconds if so."""
        sql = self._sql
        spaced = sql.say("LOWER($a)", text)
        for separator in _SEPARATORS:
            spaced = sql.say("REPLACE($a, $b, ' ')", spaced, separator)
        spaced = self._named(sql.case([(applies, spaced)]), "words")
        words = [sql.say("NULLIF($a, '')", sql.say("word", spaced, n)) for n in range(1, 8)]
        whole = [sql.say("integer", word) for word in words]
        day, month, year = map(self._order.index, "dmy")
        by_name = zip(_MONTHS, range(1, 13), strict=True)
        months = sql.case(by_name, whole[month], of=sql.say("SUBSTR($a, 1, 3)", words[month]))
        century = sql.say(
            "CASE WHEN $a < 69 THEN 2000 WHEN $a < 100 THEN 1900 ELSE 0 END", whole[year]
        )
        years = sql.say("($a + $b)", whole[year], century)
        parts = {"year": years, "month": months, "day": whole[day], "hour": whole[3]}
        *date, hour = (self._named(value, part) for part, value in parts.items())
        hours = sql.say(
            "CASE WHEN LOWER($a) LIKE '%am' AND $b = 12 THEN 0"
            " WHEN LOWER($a) LIKE '%pm' AND $b < 12 THEN $b + 12 ELSE COALESCE($b, 0) END",
            text,
            hour,
        )
        clock = sql.say("3600 * $a + 60 * COALESCE($b, 0) + COALESCE($c, 0)", hours, *whole[4:6])
        seconds = sql.say("$a + $b", sql.say("seconds", sql.say("date", *date)), clock)
        return sql.say("$a IS NOT NULL AND $b IS NULL", spaced, words[6]), seconds
