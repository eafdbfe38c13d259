"""Read the text of a formula. The grammar is set out in docs/formulas.md.

Recursive descent, one call a level, with the calls kept on a list rather than on Python's
stack: a rule yields the rule that it wants read, so the deepest formula allowed can be parsed
however little stack the caller has left.
"""

import math
from collections.abc import Generator, Iterator

from evofeat.formula.lexer import Word, Words
from evofeat.formula.operators import OPERATORS
from evofeat.formula.postfix import MAX_DEPTH, MAX_SIZE, Leaf, Token, too_deep, too_large

Rule = Iterator["Rule"]

_BY_SPELLING = {operator.spelling: name for name, operator in OPERATORS.items()}
_FUNCTIONS = [spelling for spelling in _BY_SPELLING if spelling.isidentifier()]
_NAMES = ("name", "quoted_name")


def parse(text: str) -> list[Token]:
    parser = _Parser(Words(text))
    open_rules = [parser.expression()]
    while open_rules:
        inner = next(open_rules[-1], None)
        if inner is None:
            open_rules.pop()
        elif len(open_rules) > MAX_DEPTH:
            raise too_deep()
        else:
            open_rules.append(inner)
    if parser.words.ahead.kind != "end":
        raise parser.words.error("expected an operator; a name with spaces needs backticks")
    return parser.tokens


class _Parser:
    def __init__(self, words: Words) -> None:
        self.words = words
        self.tokens: list[Token] = []

    def emit(self, token: Token) -> None:
        if len(self.tokens) == MAX_SIZE:
            raise too_large()
        self.tokens.append(token)

    def expression(self) -> Rule:
        start = len(self.tokens)
        yield from self.term()
        while self.words.ahead.kind in ("+", "-"):
            sign = self.words.take()
            yield from self.term()
            self.emit(_BY_SPELLING[sign.kind])
        if self.words.ahead.kind == "==":
            self.match(start)

    def term(self) -> Rule:
        """A product. A leading minus negates all of it, unless it is the sign of a number."""
        is_negated = yield from self.signed_power()
        while self.words.ahead.kind in ("*", "/"):
            sign = self.words.take()
            if (yield from self.signed_power()):
                self.emit("sub")
            self.emit(_BY_SPELLING[sign.kind])
        if is_negated:
            self.emit("sub")

    def signed_power(self) -> Generator[Rule, None, bool]:
        """Read a power, and tell whether a subtraction from zero has been left open."""
        has_minus = self.words.skip("-")
        if has_minus and self.words.ahead.kind == "number":
            number = self.number(self.words.take())
            if self.words.ahead.kind not in ("^", "**"):
                self.emit(-number)
                return False
            self.emit(0.0)
            self.emit(number)
        else:
            if has_minus:
                self.emit(0.0)
            yield from self.atom()
        if self.words.skip("^", "**"):
            self.words.expect("number", "2")
            self.emit("square")
        return has_minus

    def atom(self) -> Rule:
        word = self.words.take()
        if word.kind == "number":
            self.emit(self.number(word))
        elif word.kind == "(":
            yield self.expression()
            self.words.expect(")")
        elif word.kind == "name" and self.words.skip("("):
            yield from self.arguments(word)
            self.words.expect(")")
        elif word.kind in _NAMES:
            self.emit(Leaf("number", word.text))
        else:
            raise self.words.error("expected a column, a number, a function or '('", word)

    def arguments(self, function: Word) -> Rule:
        if function.text == "is_missing":
            if self.words.ahead.kind not in _NAMES:
                raise self.words.error("is_missing takes the name of a column")
            self.emit(Leaf("missing", self.words.take().text))
            return
        if function.text not in _FUNCTIONS:
            known = ", ".join(sorted([*_FUNCTIONS, "is_missing"]))
            raise self.words.error(f"the functions are {known}", function)
        operator = _BY_SPELLING[function.text]
        yield self.expression()
        if operator == "if":
            self.words.expect(">")
            self.words.expect("number", "0")
        for _ in range(OPERATORS[operator].arity - 1):
            self.words.expect(",")
            yield self.expression()
        self.emit(operator)

    def match(self, start: int) -> None:
        """Turn the column just read into ``column == value``."""
        leaf = self.tokens[start]
        if len(self.tokens) > start + 1 or not isinstance(leaf, Leaf) or leaf.kind != "number":
            raise self.words.error('== compares one column with a value, as in (sex == "f") * 2')
        self.words.take()
        self.tokens[start] = Leaf("equals", leaf.column, self.category())
        if self.words.ahead.kind in ("+", "-", "*", "/", "^", "**", ">"):
            raise self.words.error('a comparison needs brackets, as in (sex == "f") * 2')

    def category(self) -> str | float:
        if self.words.ahead.kind == "string":
            return self.words.take().text
        sign = -1 if self.words.skip("-") else 1
        if self.words.ahead.kind != "number":
            raise self.words.error("expected a number, or text in double quotes")
        word = self.words.take()
        number = self.number(word)
        # Long codes are matched exactly, which a float cannot do.
        return sign * (int(word.text) if word.text.isdigit() else number)

    def number(self, word: Word) -> float:
        number = float(word.text)
        if math.isinf(number):
            raise self.words.error("the number is too large", word)
        return number
