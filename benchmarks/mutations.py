"""Every mechanical change that can be made to the reference scheduler's source, one at a time."""

import ast
import copy
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

SEED = 1

_DROPPABLE = (
    ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Delete,
    ast.Return, ast.Raise, ast.Assert, ast.Break, ast.Continue,
)  # fmt: skip
_PAIRS: list[tuple[type[ast.cmpop], type[ast.cmpop]]] = [
    (ast.Eq, ast.NotEq),
    (ast.Lt, ast.GtE),
    (ast.Gt, ast.LtE),
    (ast.Is, ast.IsNot),
    (ast.In, ast.NotIn),
]
_OPPOSITE = dict(_PAIRS) | {second: first for first, second in _PAIRS}
# `address` must stay as it is for another reason too: it keeps the nodes on the loopback.
_ARGUMENT_PARSER = ("command_line", "address")
_IGNORED_RECEIVERS = ("log", "logging", "parser", "bugs")


class Mutation(NamedTuple):
    file: Path
    """Relative to the package."""
    node: ast.stmt | ast.expr
    replacement: str
    words: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.node.lineno}"

    def line(self, source: str) -> str:
        return source.splitlines()[self.node.lineno - 1].strip()

    def apply(self, source: str) -> str:
        """Leaves the rest of the text alone, so that a diff shows only the mutation."""
        node, lines = self.node, source.encode().splitlines(keepends=True)
        assert node.end_lineno is not None
        before = [*lines[: node.lineno - 1], lines[node.lineno - 1][: node.col_offset]]
        after = [lines[node.end_lineno - 1][node.end_col_offset :], *lines[node.end_lineno :]]
        return b"".join([*before, self.replacement.encode(), *after]).decode()


def shuffled(package: Path) -> list[Mutation]:
    """A mutant's number is its index here, and holds until the source changes."""
    mutations = [
        mutation
        for path in sorted(package.rglob("*.py"))
        if path.name != "bugs.py"
        for mutation in mutations_of(path.relative_to(package), path.read_text())
    ]
    random.Random(SEED).shuffle(mutations)
    return mutations


def mutations_of(file: Path, source: str) -> Iterator[Mutation]:
    for node in _walk(ast.parse(source)):
        if isinstance(node, _DROPPABLE):
            yield Mutation(file, node, "pass", "drop the statement")
        for condition in _conditions(node):
            # Flipping a lone comparison would repeat its swap.
            if _with_defects_off(condition) is None and not _is_one_comparison(condition):
                text = ast.unparse(condition)
                yield Mutation(file, condition, f"(not ({text}))", f"flip `{text}`")
        if isinstance(node, ast.Compare | ast.BoolOp):
            for text in map(ast.unparse, _swaps(node)):
                yield Mutation(file, node, f"({text})", f"swap to `{text}`")


def _swaps(node: ast.Compare | ast.BoolOp) -> Iterator[ast.expr]:
    if isinstance(node, ast.BoolOp):
        yield ast.BoolOp(ast.Or() if isinstance(node.op, ast.And) else ast.And(), node.values)
        return
    for index, operator in enumerate(node.ops):
        swapped = copy.deepcopy(node)
        swapped.ops[index] = _OPPOSITE[type(operator)]()
        yield swapped


def _conditions(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.If | ast.IfExp | ast.While):
        return [node.test]
    return node.ifs if isinstance(node, ast.comprehension) else []


def _is_one_comparison(node: ast.expr) -> bool:
    return isinstance(node, ast.Compare) and len(node.ops) == 1


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    if _cannot_matter(node):
        return
    yield node
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.If | ast.IfExp) and (holds := _with_defects_off(node.test)) is not None:
        branch = node.body if holds else node.orelse
        children = [*branch] if isinstance(branch, list) else [branch]
    for child in children:
        yield from _walk(child)


def _cannot_matter(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None):
            return True
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=receiver)))):
            return receiver in _IGNORED_RECEIVERS
        case ast.FunctionDef(name=name):
            return name in _ARGUMENT_PARSER
    return _with_defects_off(node) is not None


def _with_defects_off(node: ast.AST) -> bool | None:
    """The value of a condition that the switches alone decide, and None for any other."""
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Name(id="bugs"), attr="on")):
            return False
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            value = _with_defects_off(operand)
            return None if value is None else not value
        case ast.BoolOp(op=operator, values=operands):
            decisive = isinstance(operator, ast.Or)
            return decisive if decisive in map(_with_defects_off, operands) else None
    return None
