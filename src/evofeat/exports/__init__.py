"""A fitted model as source text that runs, or reads, without evofeat."""

from collections.abc import Sequence
from typing import Any

from evofeat.exports.latex import to_latex
from evofeat.exports.python import to_python
from evofeat.exports.sql import DIALECTS, to_sql
from evofeat.methods.model import model_of

__all__ = ["export"]

TARGETS = ("python", "sql", "latex")


def export(
    model: Any,
    to: str,
    *,
    dialect: str = "postgresql",
    table: str = "data",
    keep: str | Sequence[str] = (),
) -> str:
    """Write a fitted estimator as source text, with its fills, categories and clipping.

    Parameters
    ----------
    model : a fitted evofeat estimator
    to : {"python", "sql", "latex"}
        A module that needs only NumPy, one query, or equations for amsmath.
    dialect : {"postgresql", "duckdb", "sqlite"}
        The database that will run the query.
    table : str
        The table or view that the query reads. A dot follows the name of a schema.
    keep : str or list of str
        Columns of that table, such as its key, for the query to put before its results.
    """
    _check_choice("to", to, TARGETS)
    _check_choice("dialect", dialect, tuple(DIALECTS))
    fitted = model_of(model)
    if to == "sql":
        return to_sql(fitted, DIALECTS[dialect], table, [keep] if isinstance(keep, str) else keep)
    write = to_python if to == "python" else to_latex
    return write(fitted, type(model).__name__)


def _check_choice(parameter: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{parameter} must be one of {listed}, but is {value!r}.")
