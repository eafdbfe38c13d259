"""Davis's adaptive operator rates."""

from evofeat.engine.kernels.compiling import inlined, on_demand
from evofeat.engine.kernels.layout import (
    CROSSOVER,
    MUTATION,
    NO_OPERATOR,
    RATE_WINDOW,
    Individual,
    RunState,
)
from evofeat.engine.kernels.memory import doubles

_FLOOR = 0.1
_INERTIA = 0.75
_PASSED_BACK = 0.25
_ROW = NO_OPERATOR + 1


@inlined
def _this_generation(run: RunState) -> int:
    return run.generation % RATE_WINDOW * _ROW


@inlined
def count_use(run: RunState, operator: int) -> None:
    doubles(run.uses)[_this_generation(run) + operator] += 1


@on_demand
def give_credit(
    run: RunState, gain: float, maker: int, mother: Individual, father: Individual
) -> None:
    """Reward the operators that made a new best program, its parents and its grandparents."""
    credit, row = doubles(run.credit), _this_generation(run)
    credit[row + maker] += gain
    for parent in (mother, father):
        credit[row + parent.maker] += gain * _PASSED_BACK / 2
        credit[row + parent.mothers_maker] += gain * _PASSED_BACK**2 / 4
        credit[row + parent.fathers_maker] += gain * _PASSED_BACK**2 / 4


@inlined
def _credit_per_use(run: RunState, operator: int) -> float:
    credit = uses = 0.0
    for i in range(operator, RATE_WINDOW * _ROW, _ROW):
        credit += doubles(run.credit)[i]
        uses += doubles(run.uses)[i]
    return credit / max(uses, 1.0)


@on_demand
def adapt_rates(run: RunState) -> None:
    """As a generation starts: move the rates, and forget the window's oldest generation."""
    crossover, mutation = _credit_per_use(run, CROSSOVER), _credit_per_use(run, MUTATION)
    if crossover + mutation > 0:
        rate = _INERTIA * run.crossover_rate + (1 - _INERTIA) * crossover / (crossover + mutation)
        run.crossover_rate = min(max(rate, _FLOOR), 1 - _FLOOR)
    for i in range(_this_generation(run), _this_generation(run) + _ROW):
        doubles(run.credit)[i] = doubles(run.uses)[i] = 0.0
