"""From the arguments to an exit code."""

from __future__ import annotations

import argparse
import os
import signal
import sys
import time
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn

from evofeat.cli.exits import Exit, Unfinished
from evofeat.cli.parser import parse
from evofeat.cli.startup import loading_libraries
from evofeat.errors import TextWarning

if TYPE_CHECKING:
    from evofeat.cli.supervisor import Supervisor
    from evofeat.cli.terminal import Terminal

SEARCH_COMMANDS = ("construct", "select", "redundancy")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Without `argv` it is the process's own, and may end the process itself."""
    started = time.monotonic()
    on_termination = signal.signal(signal.SIGTERM, _terminate)
    is_timed = False
    try:
        args = parse(sys.argv[1:] if argv is None else argv)
        is_timed = getattr(args, "time_limit", None) is not None
        code = _run(args, started)
    except KeyboardInterrupt:
        code = Exit.INTERRUPTED
    except SystemExit as request:
        code = Exit(int(request.code or 0))
    finally:
        signal.signal(signal.SIGTERM, on_termination)
    if argv is None and (is_timed or code >= Exit.INTERRUPTED):
        # Every file is closed and every line flushed. An orderly shutdown would wait for an
        # abandoned step, and takes a good part of the second that Ctrl-C allows even without one.
        os._exit(code)
    return int(code)


def _terminate(*_: object) -> NoReturn:
    """Unwind, so that no draft file is left behind and the cursor comes back."""
    raise SystemExit(Exit.TERMINATED)


def _run(args: argparse.Namespace, started: float) -> Exit:
    from evofeat.cli.supervisor import Supervisor
    from evofeat.cli.terminal import Terminal

    terminal = Terminal()
    try:
        if args.command in SEARCH_COMMANDS:
            with Supervisor(terminal, started, args.time_limit) as supervisor:
                code = _search(args, terminal, supervisor)
        else:
            import_module(f"evofeat.cli.{args.command}").run(args, terminal)
            code = Exit.OK
    except BrokenPipeError:
        terminal.close_output()
    except Exception as error:
        return _report(error, terminal)
    return Exit.CLOSED_PIPE if terminal.output_closed else code


def _search(args: argparse.Namespace, terminal: Terminal, supervisor: Supervisor) -> Exit:
    try:
        module = f"evofeat.cli.{args.command}"
        with loading_libraries():
            command = supervisor.load("Starting", lambda: import_module(module))
        # Its advice is for pandas users. The commands say in their own terms what they read.
        with warnings.catch_warnings(action="ignore", category=TextWarning):
            command.run(args, terminal, supervisor)
    except Unfinished:
        if not supervisor.interrupted:
            terminal.error(
                f"The time limit of {args.time_limit:g} s ran out before there was any result. "
                "Raise --time-limit: it also covers reading the table."
            )
            return Exit.OUT_OF_TIME
        terminal.note("Interrupted before there was any result.")
    return Exit.INTERRUPTED if supervisor.interrupted else Exit.OK


def _report(error: Exception, terminal: Terminal) -> Exit:
    if sys.flags.dev_mode:
        raise error
    if isinstance(error, MemoryError):
        terminal.error("There is not enough memory. Use fewer rows or columns, or --jobs 1.")
    elif isinstance(error, OSError) and error.strerror:
        terminal.error(f"{error.filename}: {error.strerror}." if error.filename else error.strerror)
    elif isinstance(error, ValueError | OSError | ImportError):
        terminal.error(str(error))
    else:
        terminal.error(
            f"evofeat failed with {type(error).__name__}: {error}. This is a bug. For the "
            "details to report, run the command again as: python -X dev -m evofeat ..."
        )
        return Exit.INTERNAL_ERROR
    return Exit.BAD_INPUT
