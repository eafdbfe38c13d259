"""``evofeat export``: a saved model as source code."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

import evofeat
from evofeat.atomic import check_writable, write_text
from evofeat.cli import values

if TYPE_CHECKING:
    from evofeat.cli.terminal import Terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model saved with -o")
    add(
        "--to",
        required=True,
        choices=["python", "sql", "latex", "terms"],
        help="the language; terms is a list to edit and give to construct --formulas",
    )
    add(
        "--dialect",
        choices=["postgresql", "duckdb", "sqlite"],
        help="the database that will run the SQL (default: postgresql)",
    )
    add("--table", metavar="NAME", help="the table that the SQL reads (default: data)")
    add(
        "--keep",
        metavar="COLUMNS",
        type=values.names,
        action="extend",
        help="input columns that the SQL passes through, such as id,date",
    )
    add("-o", "--output", metavar="FILE", help="write to this file instead of standard output")


def run(args: argparse.Namespace, terminal: Terminal) -> None:
    options = {"dialect": args.dialect, "table": args.table, "keep": args.keep}
    options = {name: value for name, value in options.items() if value is not None}
    if options and args.to != "sql":
        raise ValueError(f"--{next(iter(options))} is only for --to sql.")
    if args.output is not None:
        check_writable(args.output, inputs=[args.model])
    source = _source(evofeat.load(args.model), args.to, options)
    if args.output is None:
        terminal.source(source)
    else:
        write_text(args.output, source)
        terminal.note(f"Wrote {args.output}")


def _source(estimator: Any, to: str, options: dict[str, Any]) -> str:
    from evofeat.cli.formula_lists import write_formulas
    from evofeat.methods.model import model_of

    if to == "terms":
        return write_formulas(model_of(estimator))
    return evofeat.export(estimator, to, **options)
