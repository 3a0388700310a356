"""Replaces break, continue and return by flags, which a Program can carry as tensors."""

import ast
import itertools

from proa.jit._syntax import assign, at, blocks, load

RESULT = "_proa_result"
RETURNED = "_proa_returned"
_JUMPS = (ast.Return, ast.Break, ast.Continue)
_LOOPS = (ast.For, ast.While)


def remove_jumps(function: ast.FunctionDef) -> dict[ast.stmt, str]:
    """Leaves one return, at the end, and no loop with an else. Gives the flag that stops each loop
    that has one: the caller must test it before each round."""
    body = function.body
    if not _always_leaves(body):
        body = [*body, at(body[-1], ast.Return(None))]
    lowering = _Lowering()
    function.body = [
        assign(function, RETURNED, False),
        *lowering.block(body),
        at(body[-1], ast.Return(load(RESULT))),
    ]
    return lowering.stop_flags


def _may_leave(nodes: list[ast.stmt], kinds: tuple[type, ...] = _JUMPS) -> bool:
    """Whether a jump of these kinds can go from inside `nodes` to outside them."""
    for node in nodes:
        if isinstance(node, _LOOPS):
            returns = ast.Return in kinds and _may_leave(node.body, (ast.Return,))
            if returns or _may_leave(node.orelse, kinds):
                return True
        elif isinstance(node, kinds) or any(_may_leave(part, kinds) for part in blocks(node)):
            return True
    return False


def _always_leaves(nodes: list[ast.stmt]) -> bool:
    for node in nodes:
        if isinstance(node, (*_JUMPS, ast.Raise)):
            return True
        if isinstance(node, ast.If) and _always_leaves(node.body) and _always_leaves(node.orelse):
            return True
        if isinstance(node, _LOOPS) and not _may_leave(node.body, (ast.Break,)):
            test = getattr(node, "test", None)
            if (isinstance(test, ast.Constant) and test.value) or _always_leaves(node.orelse):
                return True
    return False


class _Lowering:
    def __init__(self) -> None:
        self.stop_flags: dict[ast.stmt, str] = {}
        # For each loop around the statement, the flags that end the loop and that end its round.
        self._loops: list[tuple[str, str]] = []
        self._numbers = itertools.count()

    def block(self, nodes: list[ast.stmt]) -> list[ast.stmt]:
        done: list[ast.stmt] = []
        for position, node in enumerate(nodes):
            rest = nodes[position + 1 :]
            if not _may_leave([node]):
                done += self._statement(node)
                continue
            if _always_leaves([node]):
                rest = []
            elif isinstance(node, ast.If):
                # One branch instead of two, and no value that exists on one path alone.
                if _always_leaves(node.body):
                    node.orelse, rest = node.orelse + rest, []
                elif _always_leaves(node.orelse):
                    node.body, rest = node.body + rest, []
            return done + self._statement(node) + self._unless(self._left(), self.block(rest))
        return done

    def _left(self) -> str:
        return self._loops[-1][1] if self._loops else RETURNED

    @staticmethod
    def _unless(flag: str, nodes: list[ast.stmt]) -> list[ast.stmt]:
        if not nodes:
            return []
        return [at(nodes[0], ast.If(ast.UnaryOp(ast.Not(), load(flag)), nodes, []))]

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        if isinstance(node, ast.Return):
            flags = [RETURNED, *itertools.chain(*self._loops)]
            result = assign(node, RESULT, node.value or ast.Constant(None))
            return [result, *(assign(node, flag, True) for flag in flags)]
        if isinstance(node, ast.Break):
            return [assign(node, flag, True) for flag in self._loops[-1]]
        if isinstance(node, ast.Continue):
            return [assign(node, self._left(), True)]
        if isinstance(node, _LOOPS):
            return self._loop(node)
        skips_else = isinstance(node, ast.Try) and _may_leave(node.body)
        for part in blocks(node):
            part[:] = self.block(part)
        if isinstance(node, ast.Try) and skips_else:
            node.orelse = self._unless(self._left(), node.orelse)
        return [node]

    def _loop(self, node: ast.For | ast.While) -> list[ast.stmt]:
        number = next(self._numbers)
        stop, skip = f"_proa_stop_{number}", f"_proa_skip_{number}"
        stops = _may_leave(node.body, (ast.Break, ast.Return))
        self._loops.append((stop, skip))
        node.body = [assign(node, skip, False), *self.block(node.body)]
        self._loops.pop()
        after, node.orelse = self.block(node.orelse), []
        if not stops:
            return [node, *after]
        self.stop_flags[node] = stop
        return [assign(node, stop, False), node, *self._unless(stop, after)]
