"""Which variables a branch or a loop must hand on. The rest may differ from path to path freely."""

import ast

from proa.jit._syntax import SCOPES, assigned, blocks, in_scope, used


def dead_variables(
    function: ast.FunctionDef, stop_flags: dict[ast.stmt, str], shared: set[str]
) -> dict[ast.stmt, set[str]]:
    """For each if and loop of a function without jumps, what it assigns that nothing later reads.

    `shared` are the variables that outlive the function.
    """
    # A nested function may run at any time.
    closures = [node for node in in_scope(function.body) if isinstance(node, SCOPES)]
    analysis = _Analysis(stop_flags)
    analysis.block(function.body, set(), shared.union(*map(_free, closures)))
    return analysis.dead


def _free(closure: ast.AST) -> set[str]:
    arguments = getattr(closure, "args", None)
    own = {a.arg for a in ast.walk(arguments) if isinstance(a, ast.arg)} if arguments else set()
    if isinstance(closure, ast.FunctionDef):
        own |= assigned(closure.body)
    for node in ast.walk(closure):
        if isinstance(node, ast.Nonlocal):
            own -= set(node.names)
    return used([closure]) - own


def _overwritten(targets: list[ast.expr]) -> set[str]:
    names = set()
    for target in targets:
        if isinstance(target, ast.Name):
            names.add(target.id)
        elif isinstance(target, (ast.Tuple, ast.List)):
            names |= _overwritten(target.elts)
    return names


class _Analysis:
    def __init__(self, stop_flags: dict[ast.stmt, str]) -> None:
        self.dead: dict[ast.stmt, set[str]] = {}
        self._stop_flags = stop_flags

    def block(self, nodes: list[ast.stmt], live: set[str], always: set[str]) -> set[str]:
        """What is live before `nodes`, given what is live after them."""
        for node in reversed(nodes):
            live = self._statement(node, live, always)
        return live

    def _statement(self, node: ast.stmt, live: set[str], always: set[str]) -> set[str]:
        if isinstance(node, ast.If):
            self.dead[node] = assigned([node]) - live - always
            paths = self.block(node.body, live, always) | self.block(node.orelse, live, always)
            return paths | used([node.test])
        if isinstance(node, (ast.For, ast.While)):
            return self._loop(node, live, always)
        if isinstance(node, ast.With):
            return self.block(node.body, live, always) | used(node.items)
        if inner := blocks(node):
            # An exception can go to a handler from anywhere.
            live = live | used([node])
            for part in inner:
                self.block(part, live, always | live)
            return live
        killed = _overwritten(node.targets) if isinstance(node, ast.Assign) else set()
        return (live - killed) | used([node])

    def _loop(self, node: ast.For | ast.While, live: set[str], always: set[str]) -> set[str]:
        targets = [node.target] if isinstance(node, ast.For) else []
        each_round = [node.test] if isinstance(node, ast.While) else targets
        head = live | used(each_round) | {self._stop_flags.get(node, "")}
        while more := self.block(node.body, head, always) - _overwritten(targets) - head:
            head |= more
        self.dead[node] = assigned([node]) - head - always
        return head | used([node.iter] if isinstance(node, ast.For) else [])
