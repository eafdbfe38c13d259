"""Write a file completely or not at all."""

import errno
import io
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

StrPath = str | os.PathLike[str]

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_PARQUET_SUFFIXES = ("", ".parquet", ".pq", ".parq")


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of ``path`` only if the block ends normally.

    If the writing fails, the ``OSError`` has ``path`` as its file name.
    """
    check_writable(path)
    if _is_stream(Path(path)):
        # Renaming over a pipe or /dev/stdout would replace it with an ordinary file.
        with io.BufferedWriter(_Output(path, "ab", known_as=path)) as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".evofeat-{secrets.token_hex(8)}.tmp")
    try:
        with io.BufferedWriter(_Output(draft, "xb", known_as=path)) as stream:
            with _failure_named(path):
                if target.exists():
                    shutil.copymode(target, draft)
            yield stream
            stream.flush()
            with _failure_named(path):
                os.fsync(stream.fileno())
        with _failure_named(path):
            draft.replace(target)
    finally:
        with suppress(OSError):  # There is none if all went well, or if it could not be made.
            draft.unlink()


class _Output(io.FileIO):
    """Names its own failures, which the caller could not tell from those of its input."""

    def __init__(self, path: StrPath, mode: str, known_as: StrPath) -> None:
        self._known_as = known_as
        with _failure_named(known_as):
            super().__init__(path, mode)

    def write(self, content: Any) -> int:
        with _failure_named(self._known_as):
            return super().write(content)


@contextmanager
def _failure_named(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Make room, or choose" if error.errno in _NO_ROOM else "Choose"
        message = f"Could not be written ({error.strerror}). {remedy} another place"
        raise OSError(error.errno, message, os.fspath(path)) from None


def write_text(path: StrPath, text: str) -> None:
    """Write ``text`` as UTF-8, completely or not at all."""
    with atomic_write(path) as stream:
        # A file name that is not UTF-8 reaches a report with lone surrogates in it.
        stream.write(text.encode(errors="backslashreplace"))


def check_writable(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse an output that cannot be written or that is one of ``inputs``, even through a link.

    Commands call this before their work starts, so that a typing slip costs no search.
    """
    target = Path(path)
    if target.is_dir() or os.fspath(path).endswith("/"):
        raise ValueError(f"Cannot write {path}: it is a folder. Give a file name.")
    folder = Path(os.path.realpath(target)).parent
    for source in map(Path, inputs):
        is_inside = source.is_dir() and folder.is_relative_to(source.resolve())
        if is_inside and target.suffix.lower() in _PARQUET_SUFFIXES:
            raise ValueError(
                f"{target} would become a part of the input {source}. Choose a place outside it."
            )
        if target.exists() and source.exists() and target.samefile(source):
            raise ValueError(
                f"Writing {target} would overwrite the input {source}. Choose another name."
            )
    if _is_stream(target):
        return
    if not folder.is_dir():
        raise ValueError(f"Cannot write {target}: there is no folder {folder}. Create it first.")
    if not os.access(folder, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise ValueError(f"Cannot write {target}: permission denied. Choose another place.")


def is_standard_output(path: StrPath) -> bool:
    return Path(path).as_posix() in ("/dev/stdout", "/dev/fd/1")


def _is_stream(path: Path) -> bool:
    return is_standard_output(path) or path.is_fifo() or path.is_char_device()
