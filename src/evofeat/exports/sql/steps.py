"""SQL has no variables, so values are named in a chain of steps, each reading the one before.

A protected operator mentions its operands several times. Were they written out each time, the
query would grow exponentially with the nesting of the formula.
"""

import textwrap
from collections.abc import Iterable
from typing import NamedTuple

from evofeat.exports.sql.dialects import Dialect

_LINE_WIDTH = 72


class Sql(NamedTuple):
    """An expression, and the named values that it mentions."""

    text: str
    needs: frozenset[str] = frozenset()


def sql(text: str, *parts: Sql) -> Sql:
    """An expression whose text was put together from ``parts``."""
    return Sql(text, frozenset().union(*(part.needs for part in parts)))


class Steps:
    """Puts each named value in the earliest step that has all it needs."""

    def __init__(self, dialect: Dialect, prefix: str) -> None:
        self._dialect = dialect
        self._prefix = prefix
        self._steps: list[dict[str, str]] = [{}]
        self._made_in: dict[str, int] = {}
        self._last_read_in: dict[str, int] = {}
        self._names: dict[str, str] = {}

    def name(self, value: Sql, name: str | None = None) -> Sql:
        """Compute a value once. One that needs no other is read from the user's table."""
        if name is None and value.text in self._made_in:
            return value
        if name is None and value.text in self._names:
            name = self._names[value.text]
        else:
            name = name or f"v{len(self._made_in)}"
            self._add(name, value)
        return Sql(name, frozenset([name]))

    def _add(self, name: str, value: Sql) -> None:
        step = max((self._made_in[need] + 1 for need in value.needs), default=0)
        if step == len(self._steps):
            self._steps.append({})
        self._steps[step][name] = value.text
        self._names[value.text] = name
        self._made_in[name] = step
        self._read_in(step, value.needs)

    def _read_in(self, step: int, names: Iterable[str]) -> None:
        for name in names:
            self._last_read_in[name] = max(step, self._last_read_in.get(name, 0))

    def query(self, outputs: list[Sql], source: str, comments: Iterable[str]) -> str:
        """The whole chain, from the clause ``source`` to a last step that selects ``outputs``."""
        for value in outputs:
            self._read_in(len(self._steps), value.needs)
        clauses = []
        visible: list[str] = []
        for number, step in enumerate(self._steps):
            carried = [name for name in visible if self._last_read_in.get(name, 0) > number]
            visible = [*carried, *step]
            self._dialect.check_width(len(visible))
            items = textwrap.wrap(" ".join(carried), _LINE_WIDTH)
            items = [line.replace(" ", ", ") for line in items]
            items += [f"{text} AS {name}" for name, text in step.items()]
            # A model that reads no column still has to give a row for each of the table's.
            body = select(items or ["1"], f"{source} {self._dialect.fence}".strip(), margin="  ")
            source = f"FROM {self._prefix}{number + 1}"
            clauses.append(f"{self._prefix}{number + 1} AS (\n{body}\n)")
        last = select([value.text for value in outputs], source)
        return "\n".join(["WITH", *(f"-- {line}" for line in comments), ",\n".join(clauses), last])


def select(items: Iterable[str], rest: str, margin: str = "") -> str:
    # Indented item by item, because a quoted name or string may hold a line break.
    listed = ",\n".join(f"{margin}  {item}" for item in items)
    return f"{margin}SELECT\n{listed}\n{margin}{rest}"
