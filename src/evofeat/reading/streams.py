"""A file as bytes or as text, decompressed on the way."""

import bz2
import codecs
import gzip
import io
import lzma
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from evofeat.reading import limits

CHUNK = 2_000_000

_DECOMPRESSORS: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


def open_bytes(path: Path) -> IO[bytes]:
    with path.open("rb") as stream:
        start = stream.read(10)
    for signature, decompress in _DECOMPRESSORS.items():
        if re.match(signature, start):
            return decompress(path)
    return path.open("rb")


def open_text(path: Path, encoding: str | None) -> IO[str]:
    """Line ends are left as they are, since a quoted cell may hold one."""
    try:
        name = codecs.lookup(encoding or "utf-8").name
        "".encode(name)  # rules out codecs such as base64
    except LookupError:
        raise ValueError(
            f"--encoding {encoding} is not an encoding. Try utf-8, cp1252 or utf-16."
        ) from None
    return io.TextIOWrapper(open_bytes(path), "utf-8-sig" if name == "utf-8" else name, newline="")


def read_line(stream: IO[str]) -> str:
    line = stream.readline(limits.MAX_LINE + 1)
    limits.check_line(len(line))
    return line


def lines(stream: IO[str]) -> Iterator[str]:
    while line := read_line(stream):
        yield line


def chunks(stream: IO[str]) -> Iterator[str]:
    """The rest of the text, in pieces that end where a line ends."""
    while chunk := stream.read(CHUNK):
        yield chunk + read_line(stream)


def check_text_size(path: Path, separator: str) -> None:
    """Refuse a file that is too large to hold, in one quick pass that keeps none of it."""
    limits.check_size(n_bytes=path.stat().st_size)
    n_bytes = n_lines = n_separators = 0
    with open_bytes(path) as stream:
        while chunk := stream.read(CHUNK):
            n_bytes += len(chunk)
            codes = np.frombuffer(chunk, dtype=np.uint8)
            n_lines += int(np.count_nonzero(codes == ord("\n" if b"\n" in chunk else "\r")))
            is_separator = codes == separator.encode()[-1]
            if separator == " ":
                is_separator = is_separator[1:] & ~is_separator[:-1]  # a run of spaces is one
            n_separators += int(np.count_nonzero(is_separator))
            limits.check_size(n_rows=n_lines - 1, n_cells=n_lines + n_separators, n_bytes=n_bytes)
