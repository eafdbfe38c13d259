"""One self-contained HTML page that explains a run to someone who did not make it."""

from evofeat.report.page import render_report
from evofeat.report.run import Run

__all__ = ["Run", "render_report"]
