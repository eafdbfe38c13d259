"""Where the commands write: results on standard output, notes on standard error.

Everything printed passes through `printable` and is never read as markup, so a column name cannot
move the cursor, recolour the screen or forge a line.
"""

import json
import math
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console, JustifyMethod
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

# Control characters, line separators, and the marks that reorder the text after them.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

# Prose is hard to read across a wide window.
_PROSE_WIDTH = 100
# Wide enough that nothing is wrapped in a file or a pipe, where a line may be searched for.
_UNWRAPPED = 1_000_000

Cell = str | Text


def printable(text: str) -> str:
    """`text` with each control character spelt out, as in a Python string."""
    return _UNPRINTABLE.sub(lambda found: ascii(found.group())[1:-1], text)


def styled(text: str, style: str = "") -> Text:
    return Text(printable(text), style=style)


def _as_text(*parts: Cell) -> Text:
    return Text().join(part if isinstance(part, Text) else styled(part) for part in parts)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Carry on in silence: rich would exit, and the user may still be waiting for files."""
        self.quiet = True
        # Or Python would complain when it flushes the stream on its way out.
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), self.file.fileno())


def _console(stream: Any) -> _Console:
    # A terminal that lacks a character shows its code instead of ending the command.
    if hasattr(stream, "reconfigure"):
        with suppress(BrokenPipeError):  # From flushing; the next write will meet it again.
            stream.reconfigure(errors="backslashreplace")
    width = None if stream.isatty() else _UNWRAPPED
    return _Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


class Terminal:
    """Standard output and standard error, styled when they are a terminal."""

    def __init__(self) -> None:
        self.out = _console(sys.stdout)
        self.err = _console(sys.stderr)

    @property
    def output_closed(self) -> bool:
        """Whether the reader of standard output has gone, as `head` does."""
        return self.out.quiet

    @property
    def width(self) -> int:
        """The length at which a line of results is wrapped."""
        return _prose_width(self.out)

    def close_output(self) -> None:
        self.out.on_broken_pipe()

    def note(self, text: str) -> None:
        _prose(self.err, styled(text, "dim"))

    def warn(self, text: str) -> None:
        _prose(self.err, _as_text(styled("warning: ", "yellow"), text))

    def error(self, text: str) -> None:
        _prose(self.err, _as_text(styled("error: ", "bold red"), text))

    def line(self, *parts: Cell, indent: int = 0) -> None:
        """A line of results, wrapped at spaces on a terminal."""
        _prose(self.out, _as_text(*parts), indent)

    def preformatted(self, line: Text) -> None:
        self.out.print(line, soft_wrap=True)

    def heading(self, title: str, remark: str = "") -> None:
        self.out.print()
        if len(title) + len(remark) + 2 <= self.width:
            self.line(styled(title, "bold"), styled(f"  {remark}", "dim"))
        else:
            self.line(styled(title, "bold"))
            self.line(styled(remark, "dim"))

    def table(
        self,
        header: Sequence[str],
        rows: Sequence[Sequence[Cell]],
        align: str,
        at_most: int | None = None,
    ) -> None:
        """A table whose columns `align` describes: "l"eft, "r"ight, or "w"rapping if need be."""
        table = Table(
            box=box.SIMPLE_HEAD,
            show_edge=False,
            pad_edge=False,
            collapse_padding=True,
            header_style="dim",
            border_style="dim",
        )
        for title, kind in zip(header, align, strict=True):
            justify: JustifyMethod = "right" if kind == "r" else "left"
            table.add_column(styled(title), justify=justify, no_wrap=kind != "w", overflow="fold")
        for row in rows[:at_most]:
            table.add_row(*map(_as_text, row))
        _print_trimmed(self.out, Padding(table, (0, 0, 0, 2), expand=False))
        if at_most is not None and len(rows) > at_most:
            more = f"and {len(rows) - at_most:,} more, which --json lists"
            self.line(styled(more, "dim"), indent=2)

    def source(self, text: str) -> None:
        """Generated code, exactly as it is, unless a terminal would act on a part of it."""
        # SQL has no escapes that every database reads, so its names and values stand as they are.
        if sys.stdout.isatty() and (shown := "\n".join(map(printable, text.split("\n")))) != text:
            self.warn("Control characters are shown as escapes. Use -o FILE for the exact text.")
            text = shown
        try:
            # In UTF-8 whatever the locale: an escape in place of a letter would change the code.
            sys.stdout.buffer.write(text.removesuffix("\n").encode() + b"\n")
            sys.stdout.flush()
        except BrokenPipeError:
            self.close_output()

    def json(self, document: Any) -> None:
        self.source(json.dumps(_jsonable(document), indent=2, allow_nan=False))


def _prose_width(console: Console) -> int:
    return min(console.width, _PROSE_WIDTH) if console.width < _UNWRAPPED else _UNWRAPPED


def _prose(console: Console, text: Text, indent: int = 0) -> None:
    for line in text.wrap(console, max(_prose_width(console) - indent, 1)):
        line.rstrip()
        console.print(Text(" " * indent) + line, soft_wrap=True)


def _print_trimmed(console: Console, renderable: Padding) -> None:
    """Print without the spaces that pad each line to the width of the longest."""
    for segments in console.render_lines(renderable, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        if console.width == _UNWRAPPED and not line.plain.strip(" ─-+"):
            line.truncate(_PROSE_WIDTH)  # The rule under the header, above a very long formula.
        console.print(line, soft_wrap=True)


def _jsonable(value: Any) -> Any:
    """Plain types only, with null for the numbers that JSON cannot spell."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
