"""Rows drawn for an equation of the Feynman benchmark, and what counts as recovering it."""

import ast
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import sympy

N_ROWS = 2_000
N_IDLE = 5
NOISE = 0.01
LEAST_ACCURACY = 0.995


class Problem(NamedTuple):
    name: str
    n_nodes: int
    X: pd.DataFrame
    clean: np.ndarray
    noisy: np.ndarray
    new_X: pd.DataFrame
    new_clean: np.ndarray

    def is_recovered(self, predictions: np.ndarray, n_nodes: int, text: str) -> bool:
        noise = NOISE * np.sqrt(np.mean(self.clean**2))
        is_close = np.median(np.abs(predictions - self.new_clean)) < noise / 10
        return bool(is_close and n_nodes <= 2 * self.n_nodes and "idle_" not in text)


def problems(path: Path, seed: int) -> list[Problem]:
    """``path`` has the columns name, formula and ranges, the last as ``x:low:high y:low:high``."""
    rng = np.random.default_rng(seed)
    return [_problem(*row, rng) for row in pd.read_csv(path).itertuples(index=False)]


def _problem(name: str, formula: str, ranges: str, rng: np.random.Generator) -> Problem:
    ends = {
        own: (float(low), float(high)) for own, low, high in (r.split(":") for r in ranges.split())
    }
    symbols = {own: sympy.Symbol(own) for own in ends}
    law = sympy.lambdify(
        [*symbols.values()], sympy.sympify(formula, symbols | {"arcsin": sympy.asin})
    )
    ends |= {f"idle_{n}": (1.0, 5.0) for n in range(N_IDLE)}
    X = pd.DataFrame(
        {own: rng.uniform(*ends[own], 2 * N_ROWS) for own in rng.permutation([*ends]).tolist()}
    )
    clean, new_clean = np.split(law(*(X[own].to_numpy() for own in symbols)), 2)
    noisy = clean + rng.normal(0, NOISE * np.sqrt(np.mean(clean**2)), N_ROWS)
    # A call and the name of its function are one node.
    kinds = ast.BinOp | ast.UnaryOp | ast.Name | ast.Constant
    n_nodes = sum(isinstance(node, kinds) for node in ast.walk(ast.parse(formula)))
    return Problem(name, n_nodes, X[:N_ROWS], clean, noisy, X[N_ROWS:], new_clean)
