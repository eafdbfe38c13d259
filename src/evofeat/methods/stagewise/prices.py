"""What a formula must earn, in units of log-likelihood."""

import math
from collections.abc import Iterable, Sequence

from evofeat.formula import Formula, fold
from evofeat.methods.stagewise.tuning import T
from evofeat.methods.stagewise.vocabulary import Vocabulary


class Prices:
    """A price for each node, and a fee for the first use of a column that looks like noise."""

    def __init__(self, vocabulary: Vocabulary, n_functions: int, n_rows: int) -> None:
        self.per_leaf = math.log(vocabulary.n_table_leaves)
        self._per_operator = math.log(n_functions) / 2
        # Left constant, the price would let a large table fill the model with tiny gains.
        growth = max(1, n_rows / 500) ** T.rows_power
        self.per_node = T.node_price * growth * math.log(vocabulary.n_table_leaves + n_functions)
        self.per_term = T.term_price
        self._fees: dict[str, float] = {}
        full_fee = self.per_leaf + 2
        for leaf, evidence in zip(vocabulary.leaves, vocabulary.evidence, strict=True):
            for name in leaf.columns:
                fee = T.entry_fee * growth * max(0, full_fee - T.fee_slope * evidence)
                self._fees[name] = min(self._fees.get(name, fee), fee)

    def of_size(self, size):
        return self.per_node * size + self.per_term

    def fees(self, columns: Iterable[str]) -> float:
        return sum(self._fees[name] for name in columns)

    def of_model(self, formulas: Sequence[Formula]) -> float:
        columns = dict.fromkeys(name for formula in formulas for name in formula.columns)
        return sum(self.of_size(formula.size) for formula in formulas) + self.fees(columns)

    def chance(self, formula: Formula) -> float:
        """About the largest gain that formulas of this shape reach on random labels.

        That is the log of their number, as each passes a gain of g with a chance near exp(-g).
        """
        return fold(
            formula,
            lambda _: self.per_leaf,
            lambda _: 1.0,
            lambda _, operands: self._per_operator + sum(operands),
        )
