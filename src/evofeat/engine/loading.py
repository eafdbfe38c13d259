"""The doors to the compiled code, which import Numba only when they are opened."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from evofeat.engine.matrix import Matrix
from evofeat.engine.measures import Correlation, Measure
from evofeat.engine.program import Program
from evofeat.engine.settings import Settings
from evofeat.engine.task import Result, Task

if TYPE_CHECKING:
    from evofeat.engine.kernels.driver import RunDriver
    from evofeat.engine.kernels.forms.fitter import Fitter


def run_task(
    matrix: Matrix, task: Task, carry_on: Callable[[float], bool], first_slice: float = 1.0
) -> Result:
    """Search, asking ``carry_on(share done)`` after each slice, several times a second.

    ``first_slice`` is the length of the first, as a share of the usual one.
    """
    from evofeat.engine.kernels.driver import RunDriver

    return RunDriver(matrix, task).search(carry_on, first_slice)


def outputs(matrix: Matrix, programs: Sequence[Program]) -> np.ndarray:
    """What the interpreter computes, as programs × rows."""
    run = _driver_for(matrix, Correlation(np.zeros(matrix.n_rows)), programs)
    return np.array([run.compute(i)[0].copy() for i in range(len(programs))])


def scores(matrix: Matrix, measure: Measure, programs: Sequence[Program]) -> np.ndarray:
    """What the measure makes of each program."""
    run = _driver_for(matrix, measure, programs)
    return np.array([run.compute(i, scored=True)[1] for i in range(len(programs))])


def _driver_for(matrix: Matrix, measure: Measure, programs: Sequence[Program]) -> "RunDriver":
    from evofeat.engine.kernels.driver import RunDriver

    return RunDriver(matrix, Task(measure, Settings(generations=0), 0, first_programs=programs))


def form_fitter(
    columns: np.ndarray, targets: np.ndarray, sides: np.ndarray, weights: np.ndarray, floor: float
) -> "Fitter":
    from evofeat.engine.kernels.forms.fitter import Fitter

    return Fitter(columns, targets, sides, weights, floor)


def warm_up(dtype: np.dtype | type = np.float32, measures: Iterable[Measure] = ()) -> None:
    """Compile the search, or load it from the cache, in the calling thread."""
    from evofeat.engine.kernels.entry_points import load_kernels

    load_kernels(np.dtype(dtype), measures)
