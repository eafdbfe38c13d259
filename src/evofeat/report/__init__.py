"""One self-contained HTML page that explains a run to someone who did not make it."""

from evofeat.report.making import make_report
from evofeat.report.page import render_report
from evofeat.report.provenance import Provenance

__all__ = ["Provenance", "make_report", "render_report"]
