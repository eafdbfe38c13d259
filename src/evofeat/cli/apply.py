"""``evofeat apply``: a saved model run on a table."""

from __future__ import annotations

import argparse
from collections import Counter
from typing import TYPE_CHECKING, Any

from evofeat.atomic import check_writable, is_standard_output
from evofeat.cli.reading import add_file_arguments, read_options

if TYPE_CHECKING:
    from evofeat.applying import Outcome
    from evofeat.cli.terminal import Terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model saved with -o")
    add_file_arguments(parser)
    add(
        "-o",
        "--output",
        metavar="FILE",
        required=True,
        help="the file to write: .csv, .tsv, either with .gz, or .parquet",
    )
    add(
        "--no-escape",
        action="store_true",
        help="do not put ' before text that a spreadsheet would run as a formula",
    )


def run(args: argparse.Namespace, terminal: Terminal) -> None:
    from evofeat.applying import apply_to_file
    from evofeat.applying.writers import check_suffix
    from evofeat.model_file import read_model

    check_writable(args.output, inputs=[args.model, args.data])
    check_suffix(args.output)
    # The summary must not end up among the rows.
    shares_stdout = is_standard_output(args.output)
    if shares_stdout and args.json:
        raise ValueError("--json and the rows cannot both go to standard output. Give -o a file.")

    told: list[str] = []

    def announce(outcome: Outcome) -> None:
        for line in _what_is_read(outcome, args.data)[len(told) :]:
            told.append(line)
            terminal.note(line)

    outcome = apply_to_file(
        read_model(args.model),
        args.data,
        args.output,
        read_options(args),
        escape=not args.no_escape,
        on_start=announce,
    )
    announce(outcome)  # What had to be decided about the cells, as they came.
    if not outcome.rows:
        terminal.warn(f"{args.data} has a header but no rows.")
    if outcome.empty_rows:
        terminal.warn(
            f"Every column that the model uses is empty in {outcome.empty_rows:,} of the rows, "
            f"first in row {outcome.first_empty_row}. Their outputs come from the fills alone."
        )
    for doubt in outcome.doubts:
        terminal.warn(doubt)
    if args.json:
        terminal.json(_document(outcome, args))
    else:
        for line in _what_was_written(outcome, args.output):
            (terminal.note if shares_stdout else terminal.line)(line)


def _what_is_read(outcome: Outcome, data: str) -> list[str]:
    from evofeat.reading.contents import by_kind
    from evofeat.reading.names import counted, listed

    uses = f"{listed(outcome.kinds)} ({by_kind(outcome.kinds.values())})"
    return [
        f"Reading {counted(outcome.n_columns, 'column')} from {data} ({outcome.format}). "
        f"The model uses {uses if outcome.kinds else 'none of them'}.",
        *outcome.notes,
    ]


def _what_was_written(outcome: Outcome, output: str) -> list[str]:
    from evofeat.reading.names import counted, listed

    def by_name(counts: Counter[Any]) -> str:
        return listed(f"{name} ({count:,})" for name, count in counts.most_common())

    def tally(counts: Counter[str], noun: str, rest: str = "") -> str:
        return counted(counts.total(), noun) + rest + (f": {by_name(counts)}." if counts else ".")

    wrote = f"Wrote {counted(outcome.rows, 'row')} to {output}"
    if outcome.added:
        lines = [
            f"{wrote}, adding {listed(outcome.added, 12)}.",
            *[f"Predicted {by_name(outcome.predicted)}."] * bool(outcome.predicted),
            "Filled " + tally(outcome.filled, "gap", " with the training median"),
            "Clipped " + tally(outcome.clipped, "value", " to the training range"),
            "Found " + tally(outcome.unseen, "value", " never seen in training"),
        ]
    else:
        lines = [f"{wrote}, with the columns {listed(outcome.passed, 12)}."]
    if outcome.escaped:
        lines.append(
            f"Put ' before {counted(outcome.escaped, 'cell')} that a spreadsheet would run as a "
            "formula (--no-escape leaves them)."
        )
    return lines


def _document(outcome: Outcome, args: argparse.Namespace) -> dict[str, Any]:
    return {
        "command": "apply",
        "source": args.data,
        "output": args.output,
        "rows": outcome.rows,
        "used": list(outcome.kinds),
        "added": outcome.added,
        "filled": outcome.filled,
        "clipped": outcome.clipped,
        "unseen": outcome.unseen,
        "empty_rows": outcome.empty_rows,
        "escaped": outcome.escaped,
        "notes": outcome.notes,
        "warnings": outcome.doubts,
    }
