"""``evofeat redundancy``: the columns that are functions of the others."""

import argparse
import math
from contextlib import suppress

from evofeat.cli import reading
from evofeat.cli.exits import Unfinished
from evofeat.cli.methods import given_parameters
from evofeat.cli.searching import column_options, n_jobs, open_engine
from evofeat.cli.supervisor import Supervisor
from evofeat.cli.terminal import Cell, Terminal, styled
from evofeat.evaluation.explained import Explained, HoldOut, Survey, hold_out
from evofeat.evaluation.wording import format_score
from evofeat.io.read.dataset import Dataset
from evofeat.table import Column

N_RUNNERS_UP = 3


def run(args: argparse.Namespace, terminal: Terminal, supervisor: Supervisor) -> None:
    options = given_parameters(args)
    dataset = supervisor.step("Reading", lambda: reading.read_data(args, needs_target=False))
    for line in dataset.notes:
        terminal.note(line)
    options |= {**column_options(dataset), "random_state": args.seed}
    rows = supervisor.step("Reading", lambda: hold_out(dataset.X, dataset.groups, args.seed))
    survey = Survey(rows, _columns_to_explain(args, dataset, rows, terminal), options)

    with open_engine(supervisor, args.scheduler) as engine, suppress(Unfinished):
        engine.step(
            "Searching",
            lambda: survey.run(n_jobs(args), supervisor.seconds_left),
            share_done=lambda: len(survey.found) / len(survey.columns) or None,
        )
    positions = dataset.schema.positions
    found = sorted(survey.found, key=lambda each: (-_merit(each), positions[each.column]))
    if not found:
        raise Unfinished
    is_short = survey.was_hurried or len(found) < len(survey.columns)
    warnings = [_about_stop(supervisor, len(found), len(survey.columns))] if is_short else []
    for warning in warnings:
        terminal.warn(warning)
    if not args.json:
        _show(terminal, args, found, rows)
        return
    terminal.json(
        {
            "command": args.command,
            "seed": args.seed,
            "data": dataset.summary,
            "threshold": args.threshold,
            "columns": [
                {**each._asdict(), "redundant": each.score >= args.threshold} for each in found
            ],
            "warnings": warnings,
            "stopped": supervisor.why_stopped(was_hurried=is_short),
        }
    )


def _columns_to_explain(
    args: argparse.Namespace, dataset: Dataset, rows: HoldOut, terminal: Terminal
) -> list[str]:
    in_use = [column for column in dataset.schema.columns if not column.set_aside]
    if len(in_use) < 2:
        raise ValueError("Redundancy takes at least two columns that are not set aside.")
    if args.column is not None:
        column = dataset.schema[dataset.find(args.column, "--column")]
        if obstacle := _obstacle(column, rows):
            raise ValueError(f"No formula can be sought for {column.name!r}: {obstacle}.")
        return [column.name]
    names = [column.name for column in in_use if not _obstacle(column, rows)]
    if not names:
        raise ValueError("The table has no numeric column for a formula to predict.")
    if n_left := len(in_use) - len(names):
        terminal.note(
            f"Only numbers can be predicted: {n_left:,} of the columns serve only as inputs."
        )
    return names


def _obstacle(column: Column, rows: HoldOut) -> str | None:
    if column.set_aside:
        return f"it is set aside ({column.set_aside}). Use --keep to search it anyway"
    if column.kind == "category":
        return "it holds categories, and a formula predicts a number"
    return "it has too few values" if rows.train[column.name].count() < 2 else None


def _merit(explained: Explained) -> float:
    return -math.inf if math.isnan(explained.score) else explained.score


def _about_stop(supervisor: Supervisor, n_done: int, n_columns: int) -> str:
    cause = "Ctrl-C" if supervisor.interrupted else "The time limit"
    extent = f", after {n_done:,} of {n_columns:,} columns" if n_done < n_columns else ""
    return f"{cause} cut the search short{extent}. This is the best found so far."


def _show(
    terminal: Terminal, args: argparse.Namespace, found: list[Explained], rows: HoldOut
) -> None:
    redundant = [each for each in found if each.score >= args.threshold]
    terminal.heading(
        _headline(found, redundant),
        f"r² of {args.threshold:g} or more on {len(rows.test):,} held-out rows",
    )
    if redundant:
        _show_table(terminal, redundant)
    if len(redundant) > 1:
        terminal.line()
        terminal.line(
            "Columns can explain each other, so do not drop them all: ",
            "evofeat select --method nonredundant keeps enough of them.",
        )
    if rest := found[len(redundant) :][:N_RUNNERS_UP]:
        terminal.heading("Best of the rest" if redundant else "Closest")
        _show_table(terminal, rest)


def _headline(found: list[Explained], redundant: list[Explained]) -> str:
    if len(found) == 1:
        verb = "follows" if redundant else "was not found to follow"
        return f"{found[0].column} {verb} from the other columns"
    if not redundant:
        return "No column was found to follow from the others"
    verb = "follows" if len(redundant) == 1 else "follow"
    return f"{len(redundant):,} of {len(found):,} columns {verb} from the others"


def _show_table(terminal: Terminal, found: list[Explained]) -> None:
    rows: list[list[Cell]] = [
        [each.column, _score(each.score), styled(str(each.formula), "cyan")] for each in found
    ]
    terminal.table(["Column", "Held-out r²", "Formula"], rows, "wrw")


def _score(r_squared: float) -> str:
    """One wild prediction can make r² as negative as it likes, and the size then says nothing."""
    return "below 0" if r_squared < 0 else format_score(r_squared)
