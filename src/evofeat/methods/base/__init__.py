"""What the estimators share: everything that scikit-learn expects, apart from the search."""

from evofeat.methods.base.classifier import BaseClassifier
from evofeat.methods.base.estimator import BaseSearch, WeightedFit
from evofeat.methods.base.problem import Problem
from evofeat.methods.base.regressor import BaseRegressor
from evofeat.methods.base.selector import BaseSelector
from evofeat.methods.base.transformer import BaseTransformer
from evofeat.methods.model import FloatArray, IntArray

__all__ = [
    "BaseClassifier",
    "BaseRegressor",
    "BaseSearch",
    "BaseSelector",
    "BaseTransformer",
    "FloatArray",
    "IntArray",
    "Problem",
    "WeightedFit",
]
