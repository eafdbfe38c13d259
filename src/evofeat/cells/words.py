"""The words that people type for a gap or a truth value, and when two spellings are one word."""

import re
import unicodedata

# All in the form that match_key gives.
BLANKS = frozenset({"", "?"})
GAPS = BLANKS | {
    *("na", "n/a", "n.a", "nan", "null", "<na>", "\\n", "(null)", "(blank)", "#na"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
}
NUMBER_GAPS = GAPS | {"none", "nil", "missing", "unknown", "nat", "-nan", "-", "--", "---"}
"""Among words, these may well be values."""

TRUTHS = {"true": 1.0, "false": 0.0}
LOOSE_TRUTHS = TRUTHS | {"yes": 1.0, "no": 0.0, "t": 1.0, "f": 0.0, "y": 1.0, "n": 0.0}

_INVISIBLE = "\x00\u200b\u200e\u200f\ufeff"
_TYPOGRAPHIC = str.maketrans("‘’“”‐–—−", "''\"\"----", _INVISIBLE)
_WORD_BREAK = re.compile(r"(?<=\w)[-_. ](?=\w)|(?<=[a-z]{2})(?=[A-Z][a-z])")
_EDGES = re.compile(rf"\A[\s{_INVISIBLE}]+|(?<![\s{_INVISIBLE}])[\s{_INVISIBLE}]+\Z")


def tidy(text: str) -> str:
    """Without stray spaces at the ends, and with accents composed."""
    if text.isascii():
        return text.strip(" \t\r\n\x00")
    return unicodedata.normalize("NFC", _EDGES.sub("", text).replace("\xa0", " "))


def plain(text: str) -> str:
    """With the keyboard's digits, letters, spaces and dashes in place of their look-alikes."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHIC)
    return " ".join(text.split())


def match_key(text: str) -> str:
    """The same for spellings that differ in case, spacing, typography or a closing full stop."""
    return plain(text).casefold().removesuffix(".")


def lacks_value(text: str) -> bool:
    """Whether this is a gap among numbers or dates. A spreadsheet writes ### for a bad date."""
    key = match_key(text)
    return key in NUMBER_GAPS or (key.startswith("###") and not key.strip("#"))


def name_key(text: str) -> str:
    """As ``match_key``, and the same for ``Unit price``, ``unit_price`` and ``unitPrice``."""
    return match_key(_WORD_BREAK.sub(" ", plain(text)))
