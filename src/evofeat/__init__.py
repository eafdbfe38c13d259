"""Short, readable formulas for classes and numbers, found by genetic programming.

The names in ``__all__`` are the public interface; submodules may change between releases.
Each name is imported on first use, so that ``evofeat --help`` does not wait for scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evofeat.version import __version__ as __version__

if TYPE_CHECKING:
    from evofeat.errors import EvofeatWarning
    from evofeat.evaluation import evaluate
    from evofeat.exports import export
    from evofeat.formula import Formula
    from evofeat.methods.embedded_selector import EmbeddedSelector
    from evofeat.methods.formula_classifier import FormulaClassifier
    from evofeat.methods.formula_features import FormulaFeatures
    from evofeat.methods.formula_regressor import FormulaRegressor
    from evofeat.methods.formula_selector import FormulaSelector
    from evofeat.methods.interval_constructor import IntervalConstructor
    from evofeat.methods.interval_ranker import IntervalRanker
    from evofeat.methods.interval_reducer import IntervalReducer
    from evofeat.methods.redundancy import redundancy
    from evofeat.methods.redundancy_filter import RedundancyFilter
    from evofeat.methods.subset_ranker import SubsetRanker
    from evofeat.model_file import load, save
    from evofeat.report import make_report

__all__ = [
    "EmbeddedSelector",
    "EvofeatWarning",
    "Formula",
    "FormulaClassifier",
    "FormulaFeatures",
    "FormulaRegressor",
    "FormulaSelector",
    "IntervalConstructor",
    "IntervalRanker",
    "IntervalReducer",
    "RedundancyFilter",
    "SubsetRanker",
    "evaluate",
    "export",
    "load",
    "make_report",
    "redundancy",
    "save",
]

_HOMES = {
    "EmbeddedSelector": "methods.embedded_selector",
    "EvofeatWarning": "errors",
    "Formula": "formula",
    "FormulaClassifier": "methods.formula_classifier",
    "FormulaFeatures": "methods.formula_features",
    "FormulaRegressor": "methods.formula_regressor",
    "FormulaSelector": "methods.formula_selector",
    "IntervalConstructor": "methods.interval_constructor",
    "IntervalRanker": "methods.interval_ranker",
    "IntervalReducer": "methods.interval_reducer",
    "RedundancyFilter": "methods.redundancy_filter",
    "SubsetRanker": "methods.subset_ranker",
    "evaluate": "evaluation",
    "export": "exports",
    "load": "model_file",
    "make_report": "report",
    "redundancy": "methods.redundancy",
    "save": "model_file",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evofeat' has no attribute {name!r}")
    return getattr(import_module(f"evofeat.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
