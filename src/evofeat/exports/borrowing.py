"""Copy into an exported module the parts of evofeat's own source that it uses.

The export then agrees with ``predict`` because it runs the same code.
"""

import ast
import inspect
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from evofeat.cells import dates, levels, numbers, values, words, writing
from evofeat.exports import runtime
from evofeat.formula import arithmetic

# Each after those that it imports. They need only NumPy, and no two define the same name.
MODULES = (arithmetic, words, writing, numbers, dates, values, levels, runtime)


class Statement(NamedTuple):
    source: str
    defines: set[str]
    uses: set[str]


def borrowed(source: str) -> tuple[str, str]:
    """The imports and the definitions that ``source`` needs."""
    needed = _names(ast.parse(source), ast.Load)
    chosen: set[str] = set()
    while more := [x for x in statements() if x.defines & needed and x.source not in chosen]:
        chosen.update(statement.source for statement in more)
        needed.update(*(statement.uses for statement in more))
    in_order = dict.fromkeys(x.source for x in statements() if x.source in chosen)
    imports = [text for text in in_order if text.startswith(("import ", "from "))]
    imports.sort(key=lambda text: ("numpy" in text, text.startswith("from "), text))
    return "\n".join(imports), "\n\n\n".join(text for text in in_order if text not in imports)


@cache
def statements() -> list[Statement]:
    return [found for module in MODULES for found in _statements(inspect.getsource(module))]


def _statements(source: str) -> Iterator[Statement]:
    lines, start = source.splitlines(), 0
    for node in ast.parse(source).body:
        # From the end of the one before, so as to take its comments and decorators along.
        text, start = "\n".join(lines[start : node.end_lineno]).strip(), node.end_lineno or 0
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield Statement(text, {node.name}, _names(node, ast.Load))
        elif not isinstance(node, ast.Import | ast.ImportFrom):
            yield Statement(text, _names(node, ast.Store), _names(node, ast.Load))
        elif "evofeat" not in text:
            yield Statement(text, {alias.asname or alias.name for alias in node.names}, set())


def _names(node: ast.AST, context: type) -> set[str]:
    """The module's names that are read or assigned, which leaves out a function's own."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, context) else set()
    found = set().union(*(_names(child, context) for child in ast.iter_child_nodes(node)))
    if isinstance(node, ast.FunctionDef | ast.ListComp | ast.DictComp | ast.GeneratorExp):
        return found - _locals(node)
    return found


def _locals(node: ast.AST) -> set[str]:
    inner = list(ast.walk(node))
    stored = {x.id for x in inner if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)}
    return stored | {x.arg for x in inner if isinstance(x, ast.arg)}
