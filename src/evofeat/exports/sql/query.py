"""Put a model's inputs, formulas and probabilities together in one query."""

import math
from collections.abc import Iterable, Sequence

from evofeat.exports.sql.dialects import POSTGRESQL, Dialect
from evofeat.exports.sql.expressions import Expressions, Value
from evofeat.exports.sql.steps import Sql, Steps, select, sql
from evofeat.formula import LARGEST, SMALLEST, Input, Leaf, Lookup, bounds, fold, leaves
from evofeat.formula.bounds import Bounds
from evofeat.methods.model import Head, Model, Term

# EXP stays in range up to here, and the probabilities are long since 0 and 1.
_MAX_EXPONENT = 700.0


def to_sql(model: Model, dialect: Dialect, table: str, keep: Sequence[str]) -> str:
    source = f"FROM {dialect.table(table)} AS t"
    formulas = [*model.kept, *(term.formula for term in model.terms)]
    read = {name for formula in formulas for name in formula.columns}
    _check_distinct(dialect, dict.fromkeys([*sorted(read), *model.used_columns, *keep]))
    if model.selected is not None:
        names = dict.fromkeys([*keep, *model.used_columns])
        _check_outputs(dialect, list(names))
        return select((_passed(dialect, name) for name in names), source) + "\n"

    # SQLite would take a table that shares a step's name for that step.
    steps = Steps(dialect, "stage_" if "step_" in table.lower() else "step_")
    outputs = _Translator(model, dialect, steps).outputs()
    _check_outputs(dialect, [*keep, *outputs])
    results = [sql(f"{x.text} AS {dialect.name(name)}", x) for name, x in outputs.items()]
    comments = [f"{n} = {t.formula}" for n, t in zip(model.term_names, model.terms, strict=True)]
    if model.schema.missing:
        comments.append(
            f"In training, {list(model.schema.missing)} stood for gaps. Store gaps as NULL."
        )
    if dialect is POSTGRESQL and results:
        # Joined row by row, so that a WHERE on a kept column can use the table's index.
        lateral = f"{source} CROSS JOIN LATERAL (\n{steps.query(results, '', comments)}\n) AS model"
        return select([*(_passed(dialect, name) for name in keep), "model.*"], lateral) + "\n"
    carried = {name: steps.name(Sql(_column(dialect, name))) for name in keep}
    kept = [sql(f"{x.text} AS {dialect.name(name)}", x) for name, x in carried.items()]
    return steps.query([*kept, *results], source, comments) + "\n"


def _column(dialect: Dialect, name: str) -> str:
    # Without the table's name, SQLite reads the name of an absent column as a string.
    return f"t.{dialect.name(name)}"


def _passed(dialect: Dialect, name: str) -> str:
    return f"{_column(dialect, name)} AS {dialect.name(name)}"


def _check_distinct(dialect: Dialect, names: Iterable[str]) -> None:
    seen: dict[bytes, str] = {}
    for name in names:
        dialect.name(name)
        if (other := seen.setdefault(dialect.as_compared(name), name)) != name:
            raise ValueError(
                f"{dialect.title} cannot tell the columns {other!r} and {name!r} apart. "
                "Rename one and fit again."
            )


def _check_outputs(dialect: Dialect, names: list[str]) -> None:
    if not names:
        raise ValueError("This model found nothing, so a query would have no column to select.")
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"The query already has a column {twice!r}. Leave it out of keep.")
    dialect.check_width(len(names))


class _Translator:
    def __init__(self, model: Model, dialect: Dialect, steps: Steps) -> None:
        self._model = model
        self._dialect = dialect
        self._steps = steps
        self._expressions = Expressions(dialect, steps)

    def outputs(self) -> dict[str, Sql]:
        model = self._model
        kept = [self._kept(leaves(formula)[0]) for formula in model.kept]
        terms = list(map(self._term, model.term_names, model.terms))
        values = [*kept, *(term.sql for term in terms)]
        outputs = dict(zip(model.output_names, values, strict=True))
        if model.head is not None and model.classes is not None:
            outputs |= self._classified(model.head, terms, model.classes.tolist())
        elif model.head is not None:
            score = self._score(model.head.intercepts[0], model.head.weights[0], terms)
            if model.head.loss.link == "log":
                held = self._expressions.clipped(score.text, math.log(SMALLEST), math.log(LARGEST))
                score = sql(f"EXP({held})", score)
            outputs["prediction"] = score
        return outputs

    def _input(self, leaf: Leaf) -> Sql:
        d, column = self._dialect, self._model.schema[leaf.column]
        cells = _column(d, column.name)
        if leaf.kind == "number":
            number = d.as_number(cells, column.kind)
            return self._steps.name(Sql(f"COALESCE({number}, {d.number(column.fill)})"))
        return self._steps.name(Sql(d.as_real(f"CASE WHEN {self._test(leaf)} THEN 1 ELSE 0 END")))

    def _test(self, leaf: Leaf) -> str:
        d, column = self._dialect, self._model.schema[leaf.column]
        cells = _column(d, column.name)
        return d.is_gap(cells, column) if leaf.value is None else d.equals(cells, leaf.value)

    def _kept(self, leaf: Leaf) -> Sql:
        x = self._input(leaf)
        if leaf.kind != "number":
            return x
        return sql(self._expressions.clipped(x.text, -LARGEST, LARGEST), x)

    def _leaf(self, leaf: Input) -> Value:
        if isinstance(leaf, Lookup):
            d = self._dialect
            entries = zip(map(self._test, leaf.tests), map(d.number, leaf.numbers), strict=True)
            cases = " ".join(f"WHEN {test} THEN {number}" for test, number in entries)
            text = d.as_real(f"CASE {cases} ELSE {d.number(leaf.default)} END")
            return Value(self._steps.name(Sql(text)), bounds.of_leaf(leaf))
        if leaf.kind == "number":
            return self._expressions.admitted(self._input(leaf))
        return Value(self._input(leaf), Bounds(0.0, 1.0), floor=1.0)

    def _term(self, name: str, term: Term) -> Value:
        expressions = self._expressions
        value = fold(term.formula, self._leaf, expressions.constant, expressions.apply)
        text = expressions.clipped(str(value), term.low, term.high)
        clipped = sql(text if value.constant is None else self._dialect.as_real(text), value.sql)
        return Value(self._steps.name(clipped, name), Bounds(term.low, term.high))

    def _classified(self, head: Head, terms: list[Value], labels: list[object]) -> dict[str, Sql]:
        scores = [
            self._steps.name(self._score(intercept, weights, terms), f"score_{number}")
            for number, (intercept, weights) in enumerate(
                zip(head.intercepts, head.weights, strict=True)
            )
        ]
        literals = [self._dialect.label(label) for label in labels]
        results = self._logistic if len(scores) == 1 else self._softmax
        names = ["prediction", *(f"probability_{label}" for label in labels)]
        return dict(zip(names, results(scores, literals), strict=True))

    def _score(self, intercept: float, weights: Sequence[float], terms: list[Value]) -> Sql:
        expressions = self._expressions
        score = expressions.constant(intercept)
        for weight, term in zip(weights, terms, strict=True):
            if weight:
                product = expressions.apply("mul", [expressions.constant(abs(weight)), term])
                score = expressions.apply("add" if weight > 0 else "sub", [score, product])
        return score.sql if score.constant is None else Sql(self._dialect.as_real(str(score)))

    def _logistic(self, scores: list[Sql], labels: list[str]) -> list[Sql]:
        (score,) = scores
        held = self._expressions.clipped(score.text, -_MAX_EXPONENT, _MAX_EXPONENT)
        return [
            sql(f"CASE WHEN {score.text} > 0 THEN {labels[1]} ELSE {labels[0]} END", score),
            sql(f"1 / (1 + EXP({held}))", score),
            sql(f"1 / (1 + EXP(-{held}))", score),
        ]

    def _softmax(self, scores: list[Sql], labels: list[str]) -> list[Sql]:
        d, name = self._dialect, self._steps.name
        top = name(sql(d.extreme(d.greatest, [s.text for s in scores]), *scores), "top_score")
        odds = [
            name(sql(f"EXP({d.greatest}({s.text} - {top.text}, {-_MAX_EXPONENT}))", s, top))
            for s in scores
        ]
        total = Value(odds[0], Bounds(0, 1))
        for each in odds[1:]:
            total = self._expressions.apply("add", [total, Value(each, Bounds(0, 1))])
        divisor = name(total.sql, "total_odds")
        cases = (f"WHEN {s.text} THEN {label}" for s, label in zip(scores, labels, strict=True))
        return [
            sql(f"CASE {top.text} {' '.join(cases)} END", top, *scores),
            *(sql(f"{each.text} / {divisor.text}", each, divisor) for each in odds),
        ]
