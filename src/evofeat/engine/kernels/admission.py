"""Whether a child joins the population, and what changes when it is the best so far."""

import math

from evofeat.engine.kernels.compiling import Record, inlined, separate
from evofeat.engine.kernels.layout import (
    EARNED,
    HEAVY,
    NO_OPERATOR,
    NOTHING,
    VALIDATION,
    Individual,
    RunState,
    individual_at,
    measure_at,
    node_at,
)
from evofeat.engine.kernels.observers import observe
from evofeat.engine.kernels.rates import give_credit
from evofeat.engine.kernels.scoring import fitness_of, lead_over_elite


@inlined
def copy_individual(source: Record, target: Record) -> None:
    target.fitness, target.node, target.maker = source.fitness, source.node, source.maker
    target.mothers_maker, target.fathers_maker = source.mothers_maker, source.fathers_maker


@separate
def admit(run: RunState, program: int, maker: int, mother: Individual, father: Individual) -> None:
    """Add the child to the next generation or, if it is refused, a copy of its mother."""
    child, elite = individual_at(run.children, run.n_children), individual_at(run.elite, 0)
    run.n_children += 1
    if program == NOTHING:
        copy_individual(mother, child)
        return
    fitness, node = fitness_of(run, program), node_at(run.nodes, program)
    is_best = fitness > elite.fitness
    if node.depth > run.depth_limit and run.generation:
        if run.depth_rule == EARNED:
            welcome = is_best and lead_over_elite(run, program, VALIDATION) >= 0
        else:
            deepest = max(
                node_at(run.nodes, mother.node).depth, node_at(run.nodes, father.node).depth
            )
            welcome = is_best or node.depth <= deepest
        if not welcome:
            copy_individual(mother, child)
            return

    child.fitness, child.node, child.maker = fitness, program, maker
    child.mothers_maker, child.fathers_maker = mother.maker, father.maker
    observe(run, program, fitness, is_best)
    if is_best:
        if run.adaptive and maker != NO_OPERATOR and math.isfinite(elite.fitness):
            give_credit(run, fitness - elite.fitness, maker, mother, father)
        floor = run.initial_depth if run.depth_rule == HEAVY else run.depth_limit
        run.depth_limit = max(floor, node.depth)
    is_shorter = fitness == elite.fitness and node.size < node_at(run.nodes, elite.node).size
    if is_best or is_shorter or elite.node == NOTHING:
        copy_individual(child, elite)
        for which in range(run.n_measures):
            measure_at(run.measures, which).bar = math.nan
