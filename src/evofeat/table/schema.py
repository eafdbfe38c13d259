"""What was learned about a table's columns, as plain data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from evofeat.formula import Formula, column, equals, is_missing

Kind = Literal["number", "boolean", "date", "category"]
Category = str | float
Reason = Literal["constant", "empty", "identifier", "free text"]


class SetAside(NamedTuple):
    """A column that the search did not use, and why."""

    column: str
    reason: Reason


class Column(NamedTuple):
    """How one of the user's columns becomes numbers."""

    name: str
    kind: Kind = "number"
    fill: float = 0.0
    """The training median, which stands in for a gap. Unused for categories."""
    has_gaps: bool = False
    categories: tuple[Category, ...] = ()
    """The frequent values, each of which is offered as a leaf."""
    rare_categories: tuple[Category, ...] = ()
    """The other training values, kept to tell a rare value from one never seen."""
    set_aside: Reason | None = None

    def leaves(self) -> list[Formula]:
        if self.set_aside:
            return []
        if self.kind == "category":
            leaves = [equals(self.name, value) for value in self.categories]
        else:
            leaves = [column(self.name)]
        return [*leaves, is_missing(self.name)] if self.has_gaps else leaves


@dataclass(frozen=True)
class Schema:
    """The training columns, in order. ``named`` is false if they were called x0, x1, ... by us."""

    columns: tuple[Column, ...]
    named: bool = True

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def leaves(self) -> tuple[Formula, ...]:
        return tuple(leaf for column in self.columns for leaf in column.leaves())

    @property
    def set_aside(self) -> list[SetAside]:
        return [SetAside(c.name, c.set_aside) for c in self.columns if c.set_aside]

    def __getitem__(self, name: str) -> Column:
        return self.columns[self.positions[name]]
