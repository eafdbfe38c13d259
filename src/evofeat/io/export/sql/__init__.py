"""A model as one SQL query."""

from evofeat.io.export.sql.dialects import DIALECTS
from evofeat.io.export.sql.query import to_sql

__all__ = ["DIALECTS", "to_sql"]
