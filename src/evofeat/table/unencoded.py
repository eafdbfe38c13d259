"""A table's columns with their categories and gaps, for learners that handle those themselves."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from evofeat.formula import column, is_missing
from evofeat.table.table import Table


def needs_encoding(table: Table) -> bool:
    in_use = (each for each in table.schema.columns if not each.set_aside)
    return not table.is_sparse and any(each.kind == "category" or each.has_gaps for each in in_use)


def unencoded_columns(table: Table) -> Iterator[Any]:
    """Numbers with NaN for gaps, and categories with the training levels; a new level is a gap."""
    for each in table.schema.columns:
        if each.set_aside:
            continue
        if each.kind == "category":
            codes, levels = table.level_codes(each.name)
            yield pd.Categorical.from_codes(codes, _as_names(levels))
        else:
            values = table.values(column(each.name))
            yield np.where(table.values(is_missing(each.name)), np.nan, values)


def _as_names(levels: tuple) -> list:
    """XGBoost and CatBoost take text or whole numbers as levels, and no mixture."""
    if all(isinstance(level, float) and level.is_integer() for level in levels):
        return list(map(int, levels))
    return [level if isinstance(level, str) else f"{level!r}" for level in levels]
