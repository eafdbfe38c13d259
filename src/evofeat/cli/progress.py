"""The bar that a terminal shows while a step is running."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

SECONDS_BETWEEN_FRAMES = 0.1

Draw = Callable[[str, float | None], None]


@contextmanager
def progress_bar(console: Console) -> Iterator[Draw]:
    """Gives a function that shows a label and the share done, or None if that is unknown."""
    if not console.is_interactive:
        yield lambda label, share: None
        return
    columns = TextColumn("{task.description}"), BarColumn(30), TimeElapsedColumn()
    bar = Progress(
        *columns,
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("")
    (task,) = bar.tasks
    drawn = time.monotonic()

    def draw(label: str, share: float | None) -> None:
        nonlocal drawn
        # The wait before the first frame also keeps a quick step from flickering.
        if time.monotonic() - drawn >= SECONDS_BETWEEN_FRAMES:
            drawn = time.monotonic()
            task.description, task.completed = label, share or 0.0
            task.total = None if share is None else 1.0
            bar.start()
            bar.refresh()

    try:
        yield draw
    finally:
        bar.stop()
