"""The former name of ``blocks``."""

from evofeat.reading.blocks import *  # noqa: F403
