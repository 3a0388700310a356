"""Small questions about syntax trees, and new nodes that point at the user's lines."""

import ast
from collections.abc import Iterable, Iterator
from typing import TypeVar

_Node = TypeVar("_Node", bound=ast.AST)

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def at(origin: ast.AST, node: _Node) -> _Node:
    """Puts `node`, and whatever in it has no position, on the first line of `origin`."""
    line = getattr(origin, "lineno", 1)
    position = {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}
    pending: list[ast.AST] = [node]
    while pending:
        part = pending.pop()
        if not hasattr(part, "lineno"):
            if "lineno" in part._attributes:
                vars(part).update(position)
            pending += ast.iter_child_nodes(part)
    return node


def statement(origin: ast.AST, text: str) -> ast.stmt:
    (node,) = ast.parse(text).body
    for part in ast.walk(node):
        vars(part).pop("lineno", None)
    return at(origin, node)


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def assign(origin: ast.AST, name: str, value: ast.expr | bool) -> ast.stmt:
    value = ast.Constant(value) if isinstance(value, bool) else value
    return at(origin, ast.Assign([ast.Name(name, ast.Store())], value))


def thunk(body: ast.expr, *parameters: str) -> ast.Lambda:
    arguments = [ast.arg(parameter) for parameter in parameters]
    return ast.Lambda(ast.arguments([], arguments, None, [], [], None, []), body)


def in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Every node, but of a nested function or class only the definition itself."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, SCOPES):
            pending += ast.iter_child_nodes(node)


def used(nodes: Iterable[ast.AST]) -> set[str]:
    """The names whose values may be needed, by nested functions too."""
    names: set[str] = set()
    for node in (part for root in nodes for part in ast.walk(root)):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            names.add(node.target.id)
    return names


def assigned(nodes: Iterable[ast.AST]) -> set[str]:
    """The variables of this scope that may be bound or deleted."""
    parts = list(in_scope(nodes))
    private = {
        id(name)
        for part in parts
        if isinstance(part, _COMPREHENSIONS)
        for clause in part.generators
        for name in ast.walk(clause.target)
    }
    names: set[str | None] = set()
    for node in parts:
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load) and id(node) not in private:
                names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.MatchMapping):
            names.add(node.rest)
        elif isinstance(node, (*SCOPES, ast.ExceptHandler, ast.MatchAs, ast.MatchStar)):
            names.add(getattr(node, "name", None))
    return {name for name in names if name}


def blocks(node: ast.stmt) -> list[list[ast.stmt]]:
    """The lists of statements that are directly inside `node` and share its scope."""
    if isinstance(node, SCOPES):
        return []
    holders = [node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())]
    fields = ("body", "orelse", "finalbody")
    return [getattr(each, field) for each in holders for field in fields if hasattr(each, field)]
