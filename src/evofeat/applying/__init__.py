"""Run a model on a file of any length, one block of rows at a time."""

from evofeat.applying.stream import Outcome, apply_to_file

__all__ = ["Outcome", "apply_to_file"]
