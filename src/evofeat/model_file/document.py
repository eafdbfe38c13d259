"""The fields of a model file, and their types. docs/model-format.md describes them."""

from typing import Annotated, Any, Final, Literal

from pydantic import BaseModel, ConfigDict, Field

from evofeat.formula import LARGEST
from evofeat.methods.model import MAX_CLASSES
from evofeat.table.schema import Kind, Reason
from evofeat.table.source import MAX_COLUMNS

FORMAT: Final = "evofeat model"
VERSION: Final = 1

# A list stops at its first fault; one error for each of a million items would take long.
_FAIL_FAST = Field(fail_fast=True)

Categories = Annotated[list[str | int | float], _FAIL_FAST]
Numbers = Annotated[list[float], _FAIL_FAST]


class _Fields(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class ColumnFields(_Fields):
    name: str
    kind: Kind = "number"
    fill: float = 0.0
    has_gaps: bool = False
    categories: Categories = Field(default_factory=list)
    rare_categories: Categories = Field(default_factory=list)
    set_aside: Reason | None = None


class TermFields(_Fields):
    formula: str
    low: float
    high: float


class HeadFields(_Fields):
    weights: Annotated[list[Numbers], _FAIL_FAST]
    intercepts: Annotated[list[Annotated[float, Field(ge=-LARGEST, le=LARGEST)]], _FAIL_FAST]


class ClassFields(_Fields):
    dtype: str
    labels: Annotated[
        list[str | bool | int | float], Field(min_length=2, max_length=MAX_CLASSES), _FAIL_FAST
    ]


class Document(_Fields):
    format: Literal["evofeat model"]
    version: Literal[1]
    written_by: str
    estimator: str
    terms: Annotated[list[TermFields], _FAIL_FAST]
    head: HeadFields | None = None
    classes: ClassFields | None = None
    selected: Annotated[list[int], _FAIL_FAST] | None = None
    keeps_columns: bool = False
    missing: Annotated[list[str], _FAIL_FAST] = Field(default_factory=list)
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    named_columns: bool
    columns: Annotated[list[ColumnFields], Field(min_length=1, max_length=MAX_COLUMNS), _FAIL_FAST]
    parameters: dict[str, Any]
    attributes: dict[str, Any]
