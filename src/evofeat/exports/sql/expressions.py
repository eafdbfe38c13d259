"""The operators in SQL, with protected division and the overflow rule.

A guard is written only where the bounds of the operands say that it may be needed.
"""

import math
import operator
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evofeat.exports.sql.dialects import Dialect
from evofeat.exports.sql.steps import Sql, Steps, sql
from evofeat.formula import LARGEST, OPERATORS, SMALLEST, bounds
from evofeat.formula.arithmetic import FIRST_DAY, HOUR_MARGIN, LAST_DAY
from evofeat.formula.bounds import Bounds
from evofeat.formula.layout import filled

_TINIEST = math.ulp(0.0)
_NEAR_OVERFLOW = 1e305
# The logarithms of a little over LARGEST, and of a little over what rounds to zero.
_LOG_OVERFLOW, _LOG_UNDERFLOW = 700, -745.13
# SQLite's parser has a short stack, and every database limits the length of a sum.
_MAX_NESTING, _MAX_TERMS = 3, 100


class Value(NamedTuple):
    sql: Sql
    bounds: Bounds
    floor: float = _TINIEST
    """The smallest size that it can have, zero aside."""
    constant: float | None = None
    nesting: int = 0
    n_terms: int = 1

    def __str__(self) -> str:
        return self.sql.text

    @property
    def operand(self) -> str:
        return f"({self})" if self.n_terms > 1 else str(self)


class Expressions:
    def __init__(self, dialect: Dialect, steps: Steps) -> None:
        self._dialect = dialect
        self._steps = steps

    def constant(self, number: float) -> Value:
        return Value(Sql(self._dialect.number(number)), Bounds(number, number), abs(number), number)

    def admitted(self, x: Sql) -> Value:
        """A named input, brought into the range that formulas work in."""
        held = self.clipped(x.text, -LARGEST, LARGEST)
        text = f"CASE WHEN ABS({x.text}) < {SMALLEST} THEN 0.0 ELSE {held} END"
        return Value(self._steps.name(sql(text, x)), Bounds(-LARGEST, LARGEST), SMALLEST)

    def clipped(self, text: str, low: float, high: float) -> str:
        d = self._dialect
        return f"{d.least}({d.greatest}({text}, {d.number(low)}), {d.number(high)})"

    def named(self, value: Value) -> Value:
        if value.constant is not None:
            return value
        return Value(self._steps.name(value.sql), value.bounds, value.floor)

    def apply(self, name: str, operands: list[Value]) -> Value:
        constants = [operand.constant for operand in operands]
        if None not in constants:
            # PostgreSQL would work these out in decimals, and stumble over a zero divisor.
            with np.errstate(all="ignore"):
                return self.constant(float(OPERATORS[name].compute(*map(np.asarray, constants))))
        if name in ("mul", "div") and 0 in constants:
            return self.constant(0.0)
        known = bounds.of_result(name, [operand.bounds for operand in operands])
        operands = [
            self.named(x) if x.nesting >= _MAX_NESTING or x.n_terms >= _MAX_TERMS else x
            for x in operands
        ]
        if name in ("add", "sub"):
            a, b = operands
            text = f"{a}{OPERATORS[name].text}{b.operand}"
            nesting = max(a.nesting, b.nesting + (b.n_terms > 1))
            return Value(sql(text, a.sql, b.sql), known, nesting=nesting, n_terms=a.n_terms + 1)
        nesting = 1 + max(operand.nesting for operand in operands)
        return Value(self._call(name, operands), known, nesting=nesting)

    def _call(self, name: str, operands: list[Value]) -> Sql:
        d = self._dialect
        match name, operands:
            case "mul", [a, b]:
                return self._product(a, b)
            case "div", [a, b]:
                return self._quotient(a, b)
            case "square", [a]:
                return self._product(self.named(a), self.named(a))
            case "log", [a]:
                return self._slog(self.named(a))
            case "min" | "max", [a, b]:
                text = f"{d.least if name == 'min' else d.greatest}({a}, {b})"
            case "abs", [a]:
                text = f"ABS({a})"
            case "sqrt", [a]:
                text = f"SQRT(ABS({a}))"
            case "if", [test, a, b]:
                text = d.as_real(f"CASE WHEN {test} > 0 THEN {a} ELSE {b} END")
            case "gt" | "ge" | "lt" | "le", [a, b]:
                holds = filled(OPERATORS[name].text, str(a), str(b))
                text = d.as_real(f"CASE WHEN {holds} THEN 1 ELSE 0 END")
            case "sin" | "cos" | "tanh", [a]:
                text = f"{name.upper()}({a})"
            case "ln", [a]:
                text = f"LN({d.greatest}({a}, {SMALLEST}))"
            case "exp", [a]:
                a = self.named(a)
                held = f"{d.least}(EXP({d.least}({a}, {_LOG_OVERFLOW})), {LARGEST})"
                return sql(f"CASE WHEN {a} < {math.log(SMALLEST)} THEN 0 ELSE {held} END", a.sql)
            case "pow", [a, Value(constant=float(exponent))]:
                return self._power(self.named(a), exponent)
            case "hour" | "weekday" | "day" | "month" | "year", [a]:
                return self._part_of_date(name, a)
            case _:
                raise KeyError(name)
        return sql(text, *(operand.sql for operand in operands))

    def _power(self, a: Value, exponent: float) -> Sql:
        d = self._dialect
        size = f"{d.number(exponent)} * LN(ABS({a}))"
        raised = f"POWER({f'ABS({a})' if exponent % 1 else a}, {d.number(exponent)})"
        sign = f"SIGN({a}) * " if exponent % 2 == 1 else ""
        text = (
            f"CASE WHEN {a} = 0 THEN {int(exponent == 0)} WHEN {size} < {_LOG_UNDERFLOW} THEN 0"
            f" WHEN {size} > {_LOG_OVERFLOW} THEN {sign}{LARGEST}"
            f" ELSE {self.clipped(raised, -LARGEST, LARGEST)} END"
        )
        return sql(text, a.sql)

    def _part_of_date(self, part: str, a: Value) -> Sql:
        held = self.clipped(str(a), FIRST_DAY, LAST_DAY)
        hours = self._steps.name(sql(f"FLOOR({held} * 24 + {HOUR_MARGIN})", a.sql))
        days = f"FLOOR({hours.text} / 24)"
        if part == "hour":
            return sql(f"({hours.text} - 24 * {days})", hours)
        if part == "weekday":
            return sql(f"({days} + 3 - 7 * FLOOR(({days} + 3) / 7))", hours)
        return sql(self._dialect.part_of_date(part, days), hours)

    def _slog(self, a: Value) -> Sql:
        # SQL has no log1p. The quotient makes up for the digits that 1 + |a| loses.
        u = f"(1 + ABS({a}))"
        text = f"CASE WHEN ABS({a}) < 1e-15 THEN {a} ELSE LN{u} * ({a} / ({u} - 1)) END"
        return sql(text, a.sql)

    def _product(self, a: Value, b: Value) -> Sql:
        peak, floor = a.bounds.peak * b.bounds.peak, a.floor * b.floor
        if not self._may_trap(peak, floor):
            return sql(self._held(f"{a.operand} * {b.operand}", peak), a.sql, b.sql)
        if a.constant is None and b.constant is None:
            return self._checked_first(a, "*", b)
        x, factor = (a, b) if a.constant is None else (b, a)
        safe = self._made_safe(x, factor, operator.truediv, peak)
        return sql(self._held(f"{factor} * {safe.text}", peak), safe)

    def _quotient(self, a: Value, b: Value) -> Sql:
        peak = a.bounds.peak / b.floor
        floor = a.floor / max(b.bounds.peak, _TINIEST)
        if not self._may_trap(peak, floor):
            text = f"COALESCE({a.operand} / NULLIF({b}, 0), 0.0)"
            return sql(self._held(text, peak), a.sql, b.sql)
        if b.constant is None:
            return self._checked_first(a, "/", b)
        safe = self._made_safe(a, b, operator.mul, peak)
        return sql(self._held(f"{safe.text} / {b}", peak), safe)

    def _may_trap(self, peak: float, floor: float) -> bool:
        return self._dialect.traps_range_errors and (math.isinf(peak) or floor == 0)

    def _held(self, text: str, peak: float) -> str:
        return self.clipped(text, -LARGEST, LARGEST) if peak > LARGEST else f"({text})"

    def _made_safe(
        self, x: Value, by: Value, undo: Callable[[float, float], float], peak: float
    ) -> Sql:
        """``x``, changed only where scaling it by a constant would overflow or underflow."""
        if math.isinf(peak):
            most = undo(_NEAR_OVERFLOW, by.floor)
            return sql(self.clipped(str(x), -most, most), x.sql)
        x = self.named(x)
        return sql(f"CASE WHEN ABS({x}) < {undo(_TINIEST, by.floor)} THEN 0 ELSE {x} END", x.sql)

    def _checked_first(self, a: Value, sign: str, b: Value) -> Sql:
        """A product or quotient whose size is found from logarithms before it is computed."""
        a, b = self.named(a), self.named(b)
        zeros = " OR ".join(dict.fromkeys(f"{x} = 0" for x in (a, b) if x.constant is None))
        size = f"LN(ABS({a})) {'+' if sign == '*' else '-'} LN(ABS({b}))"
        text = (
            f"CASE WHEN {zeros} THEN 0 WHEN {size} < {_LOG_UNDERFLOW} THEN 0"
            f" WHEN {size} > {_LOG_OVERFLOW} THEN SIGN({a}) * SIGN({b}) * {LARGEST}"
            f" ELSE {self.clipped(f'{a} {sign} {b}', -LARGEST, LARGEST)} END"
        )
        return sql(text, a.sql, b.sql)
