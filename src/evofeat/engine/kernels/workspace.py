"""Lays out the memory of one run, and keeps it alive while compiled code holds its addresses."""

from typing import Any

import numpy as np

from evofeat.engine.kernels import layout
from evofeat.engine.kernels.entry_points import (
    interpreter_address,
    load_parts,
    load_search,
    measure_address,
)
from evofeat.engine.kernels.generations import PATH_BYTES
from evofeat.engine.kernels.graph import index_nodes, sweep
from evofeat.engine.matrix import LANES, Matrix, aligned, padded
from evofeat.engine.program import ARITY, MAX_DEPTH, MAX_SIZE, OPERATORS, TOKEN, flatten
from evofeat.engine.settings import Settings
from evofeat.engine.subsets import MAX_SUBSETS_PER_RUN
from evofeat.engine.task import Task

_BLOCK_BYTES = 4096
_CACHE_BYTES = 8 << 20
_MAX_SLOTS = 512
_FIRST_NODE_CAPACITY = 1 << 16
# Far below the smallest step in an accuracy, so that it only breaks ties.
_PRICE_OF_A_COLUMN = 1e-12
_DEPTH_RULES = {"heavy": layout.HEAVY, "earned": layout.EARNED, "fixed": layout.FIXED}


def _power_of_two(at_least: int) -> int:
    return 1 << (at_least - 1).bit_length()


class Workspace:
    """``state`` is the run's record; ``arrays`` holds what its addresses point at."""

    def __init__(self, matrix: Matrix, task: Task) -> None:
        load_search()
        load_parts(task)
        self._record = np.zeros(1, layout.RUN)
        self.address: int = self._record.ctypes.data
        self.state = self._record[0]
        self.arrays: dict[str, np.ndarray] = {}
        self._set_rules(task)
        self._set_leaves(matrix, task)
        self._set_growing(task.settings)
        self._set_data(matrix, task)
        self._set_population(task)
        self._set_programs(matrix, task)

    def _hold(self, name: str, array: np.ndarray) -> int:
        """The array's address, which stays valid for as long as the workspace lives."""
        self.arrays[name] = array
        return array.ctypes.data

    def _set(self, **fields: Any) -> None:
        for name, value in fields.items():
            self.state[name] = self._hold(name, value) if isinstance(value, np.ndarray) else value

    def _set_rules(self, task: Task) -> None:
        settings = task.settings
        adaptive, rate = settings.variation == "adaptive", settings.crossover_rate
        initial_depth = min(settings.initial_depth, settings.max_depth)
        # With a price on size, a shorter program can still beat one with a perfect score.
        perfect = np.inf if settings.size_price else task.measure.perfect
        good_enough = np.inf if settings.good_enough is None else settings.good_enough
        self._set(
            random=np.random.SeedSequence(task.seed).generate_state(1, np.uint64)[0],
            generations=settings.generations,
            initial_depth=initial_depth,
            mutation_depth=min(settings.mutation_depth or initial_depth, settings.max_depth),
            max_depth=settings.max_depth,
            max_size=settings.max_size,
            depth_rule=_DEPTH_RULES[settings.depth_rule],
            depth_limit=MAX_DEPTH if settings.depth_rule == "fixed" else initial_depth,
            tournament_size=settings.tournament_size,
            adaptive=adaptive,
            # A fixed rate is a share of the children, and one crossover makes two.
            crossover_rate=rate if adaptive else rate / (2 - rate),
            mutation_rate=settings.mutation_rate,
            credit=np.zeros((layout.RATE_WINDOW, layout.NO_OPERATOR + 1)),
            uses=np.zeros((layout.RATE_WINDOW, layout.NO_OPERATOR + 1)),
            functions=np.array([OPERATORS.index(name) for name in settings.functions], np.int32),
            n_functions=len(settings.functions),
            n_constants=len(settings.constants),
            constant_share=settings.constant_share if settings.constants else 0.0,
            size_price=settings.size_price,
            column_price=_PRICE_OF_A_COLUMN * settings.prefer_fewer_columns,
            good_enough=min(perfect, good_enough),
        )

    def _set_leaves(self, matrix: Matrix, task: Task) -> None:
        everything = np.arange(matrix.n_leaves, dtype=np.int32)
        leaves = everything if task.leaves is None else np.asarray(task.leaves, np.int32)
        sizes = np.ones_like(everything) if task.leaf_sizes is None else task.leaf_sizes
        columns = everything if task.leaf_columns is None else task.leaf_columns
        if len(sizes) != matrix.n_leaves or len(columns) != matrix.n_leaves or columns.min() < 0:
            raise ValueError("leaf_sizes and leaf_columns need an entry for each matrix column.")
        if len(leaves) == 0 or leaves.min() < 0 or leaves.max() >= matrix.n_leaves:
            raise ValueError(f"leaves must be some of the matrix's {matrix.n_leaves} columns.")
        fits = sizes[leaves] <= task.settings.max_size
        if not fits.any():
            raise ValueError(f"No leaf fits in max_size={task.settings.max_size}; raise it.")
        self._set(
            leaves=leaves[fits],
            n_leaves=fits.sum(),
            leaf_sizes=np.clip(sizes, 1, MAX_SIZE).astype(np.int32),
            leaf_columns=np.ascontiguousarray(columns, np.int32),
            column_stamps=np.zeros(columns.max() + 1, np.int64),
        )
        if task.leaf_weights is not None:
            odds = np.cumsum(np.asarray(task.leaf_weights, np.float64)[fits])
            self._set(leaf_odds=odds / (odds[-1] or 1.0))

    def _set_growing(self, settings: Settings) -> None:
        if settings.grow == "even":
            self._set(grown_leaf_share=0.5, n_inner_levels=1)
        else:
            # All the constants together are one terminal.
            n_terminals = self.state["n_leaves"] + bool(settings.constants)
            self._set(grown_leaf_share=n_terminals / (n_terminals + len(settings.functions)))

    def _set_data(self, matrix: Matrix, task: Task) -> None:
        dtype, n_rows = matrix.dtype, padded(matrix.n_rows)
        if task.settings.depth_rule == "earned" and task.validation is None:
            raise ValueError('The "earned" depth rule needs a validation measure.')
        entries = []
        measures = [task.measure, task.validation or task.measure, *task.previews]
        for i, measure in enumerate(measures):
            if measure.n_rows > matrix.n_rows:
                raise ValueError(f"The measure has {measure.n_rows} rows, more than the matrix.")
            scratch = np.zeros(measure.n_scratch)
            arguments = [measure.vectors(dtype), measure.integers, measure.options, scratch]
            function = measure_address(measure.kernel, measure.options.dtype, dtype)
            addresses = [self._hold(f"measure_{i}_{j}", part) for j, part in enumerate(arguments)]
            entries.append((function, *addresses, padded(measure.n_rows), np.nan))
        n_slots = min(_CACHE_BYTES // (n_rows * dtype.itemsize), _MAX_SLOTS)
        self._set(
            interpreter=interpreter_address(dtype),
            measures=np.array(entries, layout.MEASURE),
            n_measures=len(entries),
            values=matrix.values,
            n_rows=n_rows,
            item_size=dtype.itemsize,
            block_rows=_BLOCK_BYTES // dtype.itemsize,
            output=aligned((n_rows + LANES,), dtype),
            n_slots=n_slots,
            slots=np.zeros(n_slots, layout.SLOT),
            cache=aligned((n_slots, n_rows), dtype),
        )
        self.arrays["output"][n_rows:] = 0
        if matrix.is_sparse:
            self._set(is_sparse=True, sparse_rows=matrix.rows, sparse_starts=matrix.starts)

    def _set_population(self, task: Task) -> None:
        size = max(task.settings.population_size, len(task.first_programs))
        nobody = (-np.inf, layout.NOTHING, *[layout.NO_OPERATOR] * 3)
        people = np.full(2 * size + 1, np.array(nobody, layout.INDIVIDUAL))
        n_children = size * (task.settings.generations + 1)
        max_subsets = 0 if task.subset_threshold is None else min(n_children, MAX_SUBSETS_PER_RUN)
        table_size = _power_of_two(2 * max_subsets + 2)
        self._set(
            population_size=size,
            parents=people[:size],
            children=people[size:-1],
            elite=people[-1:],
            n_best=max(task.n_best, 1),
            hall=np.zeros(max(task.n_best, 1), layout.HALL_ENTRY),
            subset_threshold=np.inf if task.subset_threshold is None else task.subset_threshold,
            subsets_of_best_only=task.subsets_of_best_only,
            max_subsets=max_subsets,
            subsets=np.empty(max_subsets, layout.SUBSET),
            subset_table=np.zeros(table_size, np.int32),
            subset_table_mask=table_size - 1,
        )

    def _set_programs(self, matrix: Matrix, task: Task) -> None:
        settings = task.settings
        first = flatten(task.first_programs, matrix.n_leaves, settings.constants)
        self.constants = first.constants
        constants = aligned((len(first.constants), LANES), matrix.dtype)
        constants[:] = first.constants[:, None]
        longest_first = max(map(len, task.first_programs), default=0)
        longest = max(settings.max_size, longest_first)
        deepest = max(settings.max_depth, min(longest_first, MAX_DEPTH))
        widest = max(ARITY[name] for name in settings.functions)
        random_depth = int(max(self.state["initial_depth"], self.state["mutation_depth"]))
        random_size = min(sum(widest**level for level in range(random_depth)), settings.max_size)
        # A step makes two children, each with a new path and perhaps a mutation.
        room = max(2 * (2 * deepest + random_size), longest_first)
        n_waiting = (max(ARITY.values()) - 1) * deepest + 2
        self._set(
            first_tokens=first.tokens,
            first_starts=first.starts,
            n_first_programs=len(task.first_programs),
            constants=constants,
            room_per_step=room,
            tape=np.empty(longest, layout.INSTRUCTION),
            tokens=np.empty(random_size, TOKEN),
            stack=np.empty(n_waiting, np.int32),
            pending=np.empty(n_waiting, layout.PENDING),
            registers=aligned((n_waiting, _BLOCK_BYTES), np.uint8),
            paths=np.empty(3 * PATH_BYTES, np.uint8),
            nodes=np.zeros(1, layout.NODE),
            n_nodes=1,
        )
        self.arrays["nodes"]["score"] = -np.inf
        expected = 4 * int(self.state["population_size"]) * (settings.generations + 4)
        self._rehouse_nodes(max(min(expected, _FIRST_NODE_CAPACITY), 4 * room))

    def _rehouse_nodes(self, at_least: int) -> None:
        capacity, nodes = _power_of_two(at_least), self.arrays["nodes"]
        if capacity > len(nodes):
            in_use = nodes[: self.state["n_nodes"]]
            nodes = aligned((capacity,), layout.NODE)
            nodes[: len(in_use)] = in_use
        self._set(
            nodes=nodes,
            node_capacity=len(nodes),
            node_table=np.zeros(2 * len(nodes), np.int32),
            node_table_mask=2 * len(nodes) - 1,
        )
        index_nodes(self.address)

    def drop_unreachable_nodes(self) -> None:
        holders = [self.arrays[name]["node"] for name in ["parents", "children", "elite", "hall"]]
        holders.append(self.arrays["subsets"]["node"][: self.state["n_subsets"]])
        numbers = np.zeros(self.state["n_nodes"], np.int32)
        for nodes in holders:
            numbers[nodes] = 1
        sweep(self.address, numbers.ctypes.data)
        for nodes in [*holders, self.arrays["slots"]["node"]]:
            nodes[:] = numbers[nodes]

    def make_room(self) -> None:
        """If the next step might not fit. Only remembered scores are lost, so no result changes."""
        if self.state["n_nodes"] + self.state["room_per_step"] > self.state["node_capacity"]:
            self.drop_unreachable_nodes()
            self._rehouse_nodes(3 * int(self.state["n_nodes"] + self.state["room_per_step"]))
