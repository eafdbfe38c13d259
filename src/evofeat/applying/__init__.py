"""Run a model on a file of any length, one block of rows at a time."""

from evofeat.applying.stream import apply_to_file
from evofeat.applying.tally import Tally

__all__ = ["Tally", "apply_to_file"]
