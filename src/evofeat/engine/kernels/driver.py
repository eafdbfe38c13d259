"""Drives one run in slices, so that Python can report progress and act on Ctrl-C."""

import threading
import time
from collections.abc import Callable

import joblib
import numpy as np

from evofeat.engine.kernels.generations import advance, compute_first_program
from evofeat.engine.kernels.workspace import Workspace
from evofeat.engine.matrix import Matrix
from evofeat.engine.program import ProgramGraph
from evofeat.engine.task import Result, Task, VisitedSubsets

_SECONDS_PER_SLICE = 0.05
# However many threads fit estimators at once, no more runs go on than there are cores.
_cores = threading.Semaphore(joblib.cpu_count())


class RunDriver:
    def __init__(self, matrix: Matrix, task: Task) -> None:
        self._matrix, self._task = matrix, task
        self._space = Workspace(matrix, task)
        self._state = self._space.state
        # A cautious guess at the first slice; later ones go by the clock.
        self._steps = max(1, int(_SECONDS_PER_SLICE / (1e-5 + 2e-8 * matrix.n_rows)))

    def search(self, carry_on: Callable[[float], bool], first_slice: float = 1.0) -> Result:
        self._steps = max(1, int(first_slice * self._steps))
        while not self._state["done"]:
            if _cores.acquire(timeout=_SECONDS_PER_SLICE):
                try:
                    self._advance()
                finally:
                    _cores.release()
            if not carry_on(self._share_done()):
                break
        if not self._state["n_hall"]:
            # Stopped while it waited for a core, but it must have a program to show.
            self._advance()
        return self._result()

    def compute(self, i: int, scored: bool = False) -> tuple[np.ndarray, float]:
        """The output of the task's ``i``-th first program or, if ``scored``, its score."""
        self._space.make_room()
        score = compute_first_program(self._space.address, i, scored)
        self._refuse_unknown_codes()
        return self._space.arrays["output"][: self._matrix.n_rows], score

    def _advance(self) -> None:
        self._space.make_room()
        started = time.perf_counter()
        steps_done = advance(self._space.address, self._steps)
        self._refuse_unknown_codes()
        steps_per_second = steps_done / max(time.perf_counter() - started, 1e-6)
        self._steps = max(1, int(min(steps_per_second * _SECONDS_PER_SLICE, 4 * self._steps)))

    def _refuse_unknown_codes(self) -> None:
        if self._state["met_unknown_code"]:
            raise NotImplementedError("A program has an operator that the interpreter lacks.")

    def _share_done(self) -> float:
        state = self._state
        generations = state["generation"] + state["n_children"] / state["population_size"]
        return 1.0 if state["done"] else float(generations / (state["generations"] + 1))

    def _result(self) -> Result:
        state, arrays = self._state, self._space.arrays
        subsets = None if self._task.subset_threshold is None else self._visited_subsets()
        graph = ProgramGraph(arrays["nodes"], self._space.constants)
        hall = arrays["hall"][: state["n_hall"]]
        # The two populations take turns at being the children.
        latest = arrays["parents" if state["generation"] % 2 else "children"][: state["n_children"]]
        return Result(
            best=[(graph[node], fitness) for fitness, _, node in hall.tolist()],
            generations=int(state["generation"]),
            evaluations=int(state["evaluations"]),
            operations=int(state["operations"]),
            mean_size=float(arrays["nodes"]["size"][latest["node"]].mean()),
            finished=bool(state["done"]),
            subsets=subsets,
        )

    def _visited_subsets(self) -> VisitedSubsets:
        self._space.drop_unreachable_nodes()
        state, arrays = self._state, self._space.arrays
        return VisitedSubsets(
            entries=arrays["subsets"][: state["n_subsets"]].copy(),
            graph=ProgramGraph(arrays["nodes"][: state["n_nodes"]].copy(), self._space.constants),
            leaf_columns=arrays["leaf_columns"],
            dropped=int(state["dropped_subsets"]),
        )
