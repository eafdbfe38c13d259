"""A schema's columns as the fields of a file, and back."""

from typing import Annotated, Any

from pydantic import Field

from evofeat.model_file.fields import FAIL_FAST, Fields
from evofeat.table import Column
from evofeat.table.schema import Kind, Reason

Categories = Annotated[list[str | int | float], FAIL_FAST]


class ColumnFields(Fields):
    name: str
    kind: Kind = "number"
    fill: float = 0.0
    has_gaps: bool = False
    categories: Categories = Field(default_factory=list)
    rare_categories: Categories = Field(default_factory=list)
    set_aside: Reason | None = None


def column_fields(column: Column) -> dict[str, Any]:
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in column._asdict().items()
    }


def column_in(fields: ColumnFields) -> Column:
    values: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in fields
    }
    return Column(**values)
