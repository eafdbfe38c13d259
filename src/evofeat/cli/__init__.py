"""The ``evofeat`` command. Heavy libraries are imported only once the arguments have been read."""

from evofeat.cli.entry import main

__all__ = ["main"]
