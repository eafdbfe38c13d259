"""The ways in which a command ends."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    BAD_INPUT = 1
    USAGE = 2
    OUT_OF_TIME = 3
    INTERNAL_ERROR = 4
    # As a shell reports a program that a signal ended: 128 plus the signal's number.
    INTERRUPTED = 130
    CLOSED_PIPE = 141
    TERMINATED = 143


class Unfinished(Exception):
    """A step was still running when Ctrl-C or the time limit ended the wait for it."""
