"""The base of a logistic model whose terms are formulas."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from evofeat.formula import Formula
from evofeat.methods.base.estimator import BaseSearch, as_terms
from evofeat.methods.base.problem import Problem
from evofeat.methods.model import FloatArray, Head, Model, Term

Found = tuple[Sequence[Formula | Term], ArrayLike, ArrayLike]


class BaseClassifier(ClassifierMixin, BaseSearch):
    _if_nothing_found = "the classifier predicts the class shares"

    classes_: np.ndarray
    formulas_: list[Formula]
    term_weights_: FloatArray
    intercept_: FloatArray

    @abstractmethod
    def _search(self, problem: Problem) -> Found:
        """Return the terms, their weights (one row for each score) and the intercepts."""

    def _build(self, found: Found, problem: Problem) -> Model:
        terms, weights, intercepts = found
        head = Head(
            weights=tuple(map(tuple, np.asarray(weights, dtype=float).tolist())),
            intercepts=tuple(np.asarray(intercepts, dtype=float).tolist()),
            loss=problem.loss,
        )
        table = problem.table
        return Model(table.schema, as_terms(terms, table), head=head, classes=problem.classes)

    def _adopt(self, model: Model) -> None:
        super()._adopt(model)
        assert model.head is not None
        assert model.classes is not None
        self._head = model.head
        self.classes_ = model.classes
        self.formulas_ = [term.formula for term in model.terms]
        self.term_weights_ = np.array(model.head.weights, dtype=float)
        self.intercept_ = np.array(model.head.intercepts, dtype=float)

    def decision_function(self, X: Any) -> FloatArray:
        """Each class's score; with two classes, only the log-odds of the second."""
        values = self._term_values(X)
        scores = self._head.scores(values)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> FloatArray:
        """The probability of each of ``classes_``, for each row."""
        values = self._term_values(X)
        return self._head.probabilities(values)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each row."""
        values = self._term_values(X)
        return self.classes_[self._head.winners(values)]

    def _term_values(self, X: Any) -> FloatArray:
        table = self._table(X)
        return self._model.term_values(table)
