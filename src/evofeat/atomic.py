"""Write a file completely or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

StrPath = str | os.PathLike[str]


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of ``path`` only if the block ends normally."""
    check_writable(path)
    if _is_stream(Path(path)):
        # Renaming over a pipe or /dev/stdout would replace it with an ordinary file.
        with Path(path).open("ab") as stream:
            yield stream
        return
    target = Path(path).resolve()
    draft = target.with_name(f".evofeat-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: StrPath, text: str) -> None:
    """Write ``text`` as UTF-8, completely or not at all."""
    with atomic_write(path) as stream:
        stream.write(text.encode())


def check_writable(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse an output that cannot be written or that is one of ``inputs``, even through a link.

    Commands call this before their work starts, so that a typing slip costs no search.
    """
    target = Path(path)
    if target.is_dir() or os.fspath(path).endswith("/"):
        raise ValueError(f"Cannot write {path}: it is a folder. Give a file name.")
    for source in map(Path, inputs):
        if target.exists() and source.exists() and target.samefile(source):
            raise ValueError(
                f"Writing {target} would overwrite the input {source}. Choose another name."
            )
    if _is_stream(target):
        return
    folder = target.resolve().parent
    if not folder.is_dir():
        raise ValueError(f"Cannot write {target}: there is no folder {folder}. Create it first.")
    if not os.access(folder, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise ValueError(f"Cannot write {target}: permission denied. Choose another place.")


def is_standard_output(path: StrPath) -> bool:
    return Path(path).as_posix() in ("/dev/stdout", "/dev/fd/1")


def _is_stream(path: Path) -> bool:
    return is_standard_output(path) or path.is_fifo() or path.is_char_device()
