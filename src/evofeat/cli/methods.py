"""What each ``--method`` stands for, and the flags that set an estimator's parameters."""

import argparse
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

import evofeat
from evofeat.cli import values


class Method(NamedTuple):
    estimator: str
    purpose: str


METHODS = {
    "construct": {
        "formulas": Method("FormulaClassifier", "a logistic model made of a few short formulas"),
        "augment": Method("FormulaFeatures", "formulas that add to what the columns already give"),
        "interval": Method("IntervalConstructor", "one formula for each class"),
        "reduce": Method("IntervalReducer", "one formula for each class, over projections too"),
    },
    "select": {
        "formulas": Method("FormulaSelector", "every column that matters, alone or together"),
        "interval": Method("IntervalRanker", "columns ranked by their use in class intervals"),
        "subsets": Method("SubsetRanker", "the best subset of each size"),
        "nonredundant": Method("RedundancyFilter", "the best columns that do not repeat others"),
        "embedded": Method("EmbeddedSelector", "the columns that an evolved classifier uses"),
    },
}

_COUNT = {"metavar": "N", "type": values.whole(1)}

# Each flag is named after the parameter that it sets.
_FLAGS: dict[str, dict[str, Any]] = {
    "max_formulas": {**_COUNT, "help": "the most formulas to keep"},
    "max_size": {**_COUNT, "help": "the most nodes in a formula"},
    "n_features_to_select": {**_COUNT, "help": "the number of columns to keep"},
    "drop_redundant": {
        "action": "store_const",
        "const": True,
        "help": "keep only one of the columns that stand in for each other",
    },
    "threshold": {
        "metavar": "R2",
        "type": values.share,
        "help": "with --method nonredundant, drop a column that is predicted better than this",
    },
    "class_weight": {"choices": ["balanced"], "help": "give every class the same total weight"},
    "functions": {
        "metavar": "LIST",
        "type": values.operators,
        "help": "the operators to use, from add,sub,mul,div,min,max,abs,square,sqrt,log,if",
    },
    "max_depth": {**_COUNT, "help": "the deepest that a formula may nest"},
    "population_size": {**_COUNT, "help": "the formulas in each generation"},
    "generations": {**_COUNT, "help": "the generations in each run"},
    "n_runs": {**_COUNT, "help": "the number of independent runs"},
}
_BUDGET = ("functions", "max_depth", "population_size", "generations", "n_runs")

PARAMETERS = {
    "construct": ("max_formulas", "max_size", "class_weight", *_BUDGET),
    "select": (
        "n_features_to_select",
        "drop_redundant",
        "threshold",
        "class_weight",
        *_BUDGET,
    ),
    "redundancy": _BUDGET,
}


def flag(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")


def add_parameter_flags(add: Callable[..., object], command: str) -> None:
    for name in PARAMETERS[command]:
        short = ["-k"] if name == "n_features_to_select" else []
        add(*short, flag(name), **_FLAGS[name])


def given_parameters(args: argparse.Namespace) -> dict[str, Any]:
    """The parameters that the flags set, each checked by the rule that the estimators share."""
    from evofeat.methods.parameters import SHARED_RULES

    given = {name: getattr(args, name) for name in PARAMETERS[args.command]}
    given = {name: value for name, value in given.items() if value is not None}
    for name, value in given.items():
        if name in SHARED_RULES and not SHARED_RULES[name].accepts(value):
            shown = ",".join(value) if isinstance(value, tuple) else value
            raise ValueError(f"{flag(name)} must be {SHARED_RULES[name].expected}, not {shown!r}.")
    return given


def make_estimator(args: argparse.Namespace) -> Any:
    """The estimator that `--method` names, with the parameters that the flags give."""
    estimator = _default_estimator(args.command, args.method)
    given = given_parameters(args)
    _check_taken(given, estimator.get_params(), args)
    return estimator.set_params(**given, random_state=args.seed)


def _default_estimator(command: str, method: str) -> Any:
    return getattr(evofeat, METHODS[command][method].estimator)()


def _check_taken(given: Iterable[str], taken: Collection[str], args: argparse.Namespace) -> None:
    for name in given:
        if name not in taken:
            usable = [flag(other) for other in PARAMETERS[args.command] if other in taken]
            raise ValueError(
                f"--method {args.method} has no use for {flag(name)}. It takes {', '.join(usable)}."
            )
