"""A model as one SQL query."""

from evofeat.exports.sql.checking import check_query
from evofeat.exports.sql.dialects import DIALECTS
from evofeat.exports.sql.query import to_sql

__all__ = ["DIALECTS", "check_query", "to_sql"]
