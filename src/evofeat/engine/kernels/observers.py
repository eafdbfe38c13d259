"""What a run notes about each program it admits: the best few, and the best of each feature set."""

from evofeat.engine.kernels.compiling import inlined, on_demand, separate
from evofeat.engine.kernels.layout import RunState, hall_entry_at, node_at, subset_at
from evofeat.engine.kernels.memory import ints
from evofeat.engine.kernels.scoring import feature_set


@inlined
def observe(run: RunState, program: int, fitness: float, is_best: bool) -> None:
    node = node_at(run.nodes, program)
    if node.observed:
        return
    node.observed = True
    if run.n_hall < run.n_best or fitness >= hall_entry_at(run.hall, run.n_hall - 1).fitness:
        _enter_hall(run, program, fitness)
    if node.score > run.subset_threshold and (is_best or not run.subsets_of_best_only):
        visit_subset(run, program)


@separate
def _enter_hall(run: RunState, program: int, fitness: float) -> None:
    """Keep the hall sorted. Programs with one score are taken to be one, at its shortest."""
    node = node_at(run.nodes, program)
    place = 0
    while place < run.n_hall and hall_entry_at(run.hall, place).score != node.score:
        place += 1
    if place < run.n_best and place == run.n_hall:
        run.n_hall += 1
    else:
        place = min(place, run.n_best - 1)
        rival = hall_entry_at(run.hall, place)
        is_shorter = node.size < node_at(run.nodes, rival.node).size
        if not (fitness > rival.fitness or (fitness == rival.fitness and is_shorter)):
            return
    while place and hall_entry_at(run.hall, place - 1).fitness < fitness:
        entry, above = hall_entry_at(run.hall, place), hall_entry_at(run.hall, place - 1)
        entry.fitness, entry.score, entry.node = above.fitness, above.score, above.node
        place -= 1
    entry = hall_entry_at(run.hall, place)
    entry.fitness, entry.score, entry.node = fitness, node.score, program


@on_demand
def visit_subset(run: RunState, program: int) -> None:
    key, node = feature_set(run, program), node_at(run.nodes, program)
    # The table holds entry numbers plus one, so that 0 can mean empty.
    table, place = ints(run.subset_table), key & run.subset_table_mask
    while table[place]:
        entry = subset_at(run.subsets, table[place] - 1)
        if entry.key == key:
            if node.score > entry.score:
                entry.score, entry.node = node.score, program
            return
        place = (place + 1) & run.subset_table_mask
    if run.n_subsets == run.max_subsets:
        run.dropped_subsets += 1
        return
    entry = subset_at(run.subsets, run.n_subsets)
    entry.key, entry.score, entry.node, entry.n_columns = key, node.score, program, node.n_columns
    run.n_subsets += 1
    table[place] = run.n_subsets
