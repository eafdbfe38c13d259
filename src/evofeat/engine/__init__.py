"""Evolves programs over a numeric matrix.

Everything compiled lives in ``kernels``, which is imported at the first run: importing this
package does not import Numba.
"""

from evofeat.engine.control import Control
from evofeat.engine.loading import form_fitter, outputs, scores, warm_up
from evofeat.engine.matrix import Matrix
from evofeat.engine.program import ARITY, Program
from evofeat.engine.settings import Settings
from evofeat.engine.subsets import Subset, best_of_each_size, merge_subsets
from evofeat.engine.supervision import Progress, clock, supervised
from evofeat.engine.task import Result, Task

__all__ = [
    "ARITY",
    "Control",
    "Matrix",
    "Program",
    "Progress",
    "Result",
    "Settings",
    "Subset",
    "Task",
    "best_of_each_size",
    "clock",
    "form_fitter",
    "merge_subsets",
    "outputs",
    "scores",
    "supervised",
    "warm_up",
]
