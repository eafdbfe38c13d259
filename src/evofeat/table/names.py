"""The names of the columns that a transformer puts out."""

from collections.abc import Mapping, Sequence

from evofeat.formula import Formula, leaves


def leaf_label(leaf: Formula, renamed: Mapping[str, str]) -> str:
    """The name of a leaf as an output column: ``age``, ``age_is_missing`` or ``sex_male``."""
    kind, column, value = leaves(leaf)[0]
    suffix = {"number": "", "missing": "_is_missing", "equals": f"_{value}"}[kind]
    return f"{renamed[column]}{suffix}"


def made_unique(names: Sequence[str]) -> list[str]:
    """Add underscores to repeats, as when the input already has a ``formula_0``."""
    unique: dict[str, None] = {}
    for name in names:
        while name in unique:
            name += "_"
        unique[name] = None
    return list(unique)
