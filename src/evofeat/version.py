"""The release, kept apart so that every layer can name it."""

__version__ = "0.1.0"
