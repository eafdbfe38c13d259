"""Formulas as MathML that fits the page.

A browser never breaks a ``<math>`` element over lines. So each term of a sum is an element of its
own, and the style sheet shrinks the type until the widest of them fits.
"""

from dataclasses import dataclass
from unicodedata import east_asian_width
from xml.etree import ElementTree

from markupsafe import Markup

from evofeat.formula import Formula, mathml_terms

MAX_NODES = 150
# In em. A wider term would be too small to read, even across the whole page.
MAX_WIDTH = 75
MAX_TOTAL_WIDTH = 400
HALF_PAGE = 28


@dataclass(frozen=True)
class Typeset:
    mathml: Markup
    width: float
    """Of the widest term, in em."""
    is_wide: bool
    """Whether it needs the whole width of the page, with no chart beside it."""


def typeset(formula: Formula) -> Typeset | None:
    """None for a formula that is easier to read as text, which can break anywhere."""
    if formula.size > MAX_NODES:
        return None
    terms = mathml_terms(formula)
    widths = [_width(ElementTree.fromstring(term)) for term in terms]
    if max(widths) > MAX_WIDTH or sum(widths) > MAX_TOTAL_WIDTH:
        return None
    is_wide = max(widths) > HALF_PAGE or sum(widths) > 3 * HALF_PAGE
    return Typeset(Markup("".join(terms)), round(max(widths), 1), is_wide)


def _width(element: ElementTree.Element) -> float:
    """An estimate on the generous side, since the reader's fonts are unknown."""
    if element.tag == "mo":
        return 0.65 if element.text in tuple("()[]|,") else 1.25
    parts = [_width(child) for child in element]
    if element.tag in ("mfrac", "mtable"):
        return max(parts) + 0.8
    letters = sum(map(_letter_width, element.text or ""))
    return letters + sum(parts) + (element.tag == "msqrt")


def _letter_width(letter: str) -> float:
    if east_asian_width(letter) in "WF":
        return 1.0
    return 0.78 if letter.isupper() or letter in "mw_" else 0.52
