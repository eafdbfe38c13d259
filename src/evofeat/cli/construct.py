"""``evofeat construct``: formulas, and what they do to the scores."""

import argparse
from typing import Any

from evofeat.cli.fitting import Fitting
from evofeat.cli.scores import show_comparison, show_sizes
from evofeat.cli.searching import open_engine
from evofeat.cli.supervisor import Supervisor
from evofeat.cli.terminal import Cell, Terminal, styled
from evofeat.methods.model import model_of
from evofeat.methods.printing import explanation


def run(args: argparse.Namespace, terminal: Terminal, supervisor: Supervisor) -> None:
    fitting = Fitting(args, terminal, supervisor)
    fitting.read()
    with open_engine(supervisor, args.scheduler) as engine:
        fitting.fit(engine)
        fitting.save()
        if not args.json:
            _show_model(terminal, fitting)
        fitting.evaluate(engine)
    if fitting.evaluation and not args.json:
        show_sizes(terminal, fitting.evaluation)
        show_comparison(terminal, fitting.evaluation)
    fitting.write_report()
    if args.json:
        terminal.json(fitting.as_json(_model_as_json(fitting.estimator)))


def _show_model(terminal: Terminal, fitting: Fitting) -> None:
    estimator = fitting.estimator
    model = model_of(estimator)
    if not model.terms:
        terminal.heading("No formula was found.")
        terminal.line(fitting.why_nothing_was_found())
        return
    terminal.heading("Formulas", f"fitted on all {len(fitting.dataset.X):,} rows")
    title, remarks = _remarks(estimator)
    rows: list[list[Cell]] = [
        [name, remark, styled(str(term.formula), "cyan")]
        for name, remark, term in zip(model.term_names, remarks, model.terms, strict=True)
    ]
    terminal.table(["Name", title, "Formula"], rows, "lrw")
    for paragraph in filter(None, explanation(model)):
        terminal.line()
        for line in paragraph:
            terminal.line(line, indent=2)


def _remarks(estimator: Any) -> tuple[str, list[str]]:
    """What each formula contributed, or else the classes that it was built for."""
    if hasattr(estimator, "contributions_"):
        return "Contribution", [f"{each:.3f}" for each in estimator.contributions_]
    return "For class", [", ".join(map(str, each.classes)) for each in estimator.intervals_]


def _model_as_json(estimator: Any) -> dict[str, Any]:
    model = model_of(estimator)
    contributions = getattr(estimator, "contributions_", [None] * len(model.terms))
    formulas = [
        {
            "name": name,
            "formula": str(term.formula),
            "size": term.formula.size,
            "columns": term.formula.columns,
            "clip": [term.low, term.high],
            "contribution": contribution,
        }
        for name, term, contribution in zip(
            model.term_names, model.terms, contributions, strict=True
        )
    ]
    classifier = model.head and {
        "classes": model.classes,
        "weights": model.head.weights,
        "intercepts": model.head.intercepts,
    }
    return {"formulas": formulas, "classifier": classifier}
