"""Rewrites a function so that `_runtime` sees its control flow, its calls and its attributes.

    if x.sum() > 0:           def then():
        y = f(x)        ->        nonlocal y
                                  y = _proa.callee(f)(x)
                              _proa.if_(..., then, None, dead)

On Python values the result does what the original does.
"""

import ast
import itertools
from typing import Any

from proa.jit._jumps import remove_jumps
from proa.jit._liveness import dead_variables
from proa.jit._source import RUNTIME, Definition, mangled
from proa.jit._syntax import assigned, at, in_scope, load, statement, thunk, used

# How the name of a function starts that holds the body of an if or a loop.
BLOCK = "_proa_block_"

_SUSPENDS = (ast.Yield, ast.YieldFrom, ast.Await)
_SEE_THE_FRAME = ("locals", "eval", "exec", "vars", "dir")
_ONLY_ADD = ("append", "extend")


def rewrite(definition: Definition) -> set[str]:
    """Returns the names that the function reads, other than to put something into them."""
    reads: set[str] = set()
    _Rewriter(definition.node, definition.owner, reads).run()
    return reads


def _runtime(origin: ast.AST, name: str, *arguments: ast.expr) -> ast.Call:
    return at(origin, ast.Call(ast.Attribute(load(RUNTIME), name, ast.Load()), [*arguments], []))


def _needs_one_frame(function: ast.FunctionDef) -> bool:
    """Whether moving statements into nested functions would change their meaning."""
    for node in in_scope(function.body):
        if isinstance(node, _SUSPENDS) or type(node).__name__ == "TryStar":
            return True
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            name = node.func.id
            if name in _SEE_THE_FRAME and (not node.args or name in ("eval", "exec")):
                return True
        if isinstance(node, ast.Try):
            jumps = (ast.Return, ast.Break, ast.Continue)
            if any(isinstance(part, jumps) for part in in_scope(node.finalbody)):
                return True
    return False


def _only_raises(body: list[ast.stmt]) -> bool:
    """Whether it always ends in its own `raise`."""
    is_straight = all(isinstance(node, (ast.Assign, ast.Expr)) for node in body[:-1])
    return bool(body) and is_straight and isinstance(body[-1], ast.Raise)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, function: ast.FunctionDef, owner: str, reads: set[str]) -> None:
        self._function = function
        self._owner = owner
        self._reads = reads
        self._one_frame = _needs_one_frame(function)
        self._used = used(function.body)
        self._globals: set[str] = set()
        self._nonlocals: set[str] = set()
        self._stop_flags: dict[ast.stmt, str] = {}
        self._dead: dict[ast.stmt, set[str]] = {}
        self._numbers = itertools.count()

    def run(self) -> None:
        function = self._function
        for node in in_scope(function.body):
            if isinstance(node, ast.Global):
                self._globals.update(node.names)
            elif isinstance(node, ast.Nonlocal):
                self._nonlocals.update(node.names)
        shared = self._globals | self._nonlocals
        if not self._one_frame:
            self._stop_flags = remove_jumps(function)
            self._dead = dead_variables(function, self._stop_flags, shared)
        head = self._declare(function, shared)
        # Being in the closure, it marks the function as converted.
        head.append(statement(function, f"if False: {RUNTIME}"))
        if own := sorted(assigned(function.body) - shared):
            # Makes them local here, though they may now be assigned only in nested functions.
            head.append(statement(function, f"if False: {' = '.join(own)} = None"))
        function.body = head + self._block(function.body)

    def _block(self, nodes: list[ast.stmt]) -> list[ast.stmt]:
        results = [self.visit(node) for node in nodes]
        return [s for result in results for s in (result if isinstance(result, list) else [result])]

    def _declare(self, origin: ast.AST, names: set[str]) -> list[ast.stmt]:
        kinds = {"global": names & self._globals, "nonlocal": names - self._globals}
        lines = [f"{kind} {', '.join(sorted(some))}" for kind, some in kinds.items() if some]
        return [statement(origin, line) for line in lines]

    def _define(
        self, origin: ast.AST, body: list[ast.stmt], parameter: str = ""
    ) -> tuple[list[ast.stmt], ast.expr]:
        """A function that runs `body` on this one's variables, and its name; None for no body."""
        if not body:
            return [], ast.Constant(None)
        name = f"{BLOCK}{next(self._numbers)}"
        function = statement(origin, f"def {name}({parameter}): pass")
        assert isinstance(function, ast.FunctionDef)
        function.body = self._declare(origin, assigned(body)) + self._block(body)
        return [function], load(name)

    def _dead_of(self, node: ast.stmt) -> ast.expr:
        """A lambda whose closure is the dead variables."""
        return thunk(ast.Tuple([load(name) for name in sorted(self._dead[node])], ast.Load()))

    def _stopped(self, node: ast.stmt) -> ast.expr:
        flag = self._stop_flags.get(node)
        return thunk(load(flag) if flag else ast.Constant(False))

    def _can_defer(self, nodes: list[ast.expr]) -> bool:
        """Whether these can go into lambdas."""
        binds = any(isinstance(node, ast.NamedExpr) for node in in_scope(nodes))
        return not binds and not self._one_frame

    def _test(self, node: ast.expr) -> ast.expr:
        """An expression of which only the truth matters."""
        if isinstance(node, ast.BoolOp):
            node.values = [
                at(value, ast.UnaryOp(ast.Not(), ast.UnaryOp(ast.Not(), self._test(value))))
                for value in node.values
            ]
        return node

    # Statements.

    def visit_If(self, node: ast.If) -> Any:
        if self._one_frame:
            return self.generic_visit(node)
        dead = self._dead_of(node)
        raises = _only_raises(node.body), _only_raises(node.orelse)
        then, then_name = self._define(node, node.body)
        otherwise, else_name = self._define(node, node.orelse)
        test = self.visit(self._test(node.test))
        if raises[0] != raises[1]:
            test = _runtime(node, "assumed", test, ast.Constant(raises[1]))
        call = _runtime(node, "if_", test, then_name, else_name, dead)
        return [*then, *otherwise, at(node, ast.Expr(call))]

    def visit_While(self, node: ast.While) -> Any:
        if self._one_frame:
            return self.generic_visit(node)
        test, test_name = self._define(node, [at(node, ast.Return(self._test(node.test)))])
        body, body_name = self._define(node, node.body)
        arguments = test_name, body_name, self._stopped(node), self._dead_of(node)
        return [*test, *body, at(node, ast.Expr(_runtime(node, "while_", *arguments)))]

    def visit_For(self, node: ast.For) -> Any:
        if self._one_frame:
            return self.generic_visit(node)
        bind = at(node, ast.Assign([node.target], load("_proa_item")))
        body, body_name = self._define(node, [bind, *node.body], "_proa_item")
        arguments = self.visit(node.iter), body_name, self._stopped(node), self._dead_of(node)
        return [*body, at(node, ast.Expr(_runtime(node, "for_", *arguments)))]

    def visit_Assert(self, node: ast.Assert) -> Any:
        node.test = _runtime(node, "asserted", self.visit(self._test(node.test)))
        node.msg = node.msg and self.visit(node.msg)
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> Any:
        self.generic_visit(node)
        node.body.insert(0, at(node, ast.Expr(_runtime(node, "handling"))))
        return node

    def visit_Global(self, node: ast.Global | ast.Nonlocal) -> Any:
        return at(node, ast.Pass())

    def visit_Nonlocal(self, node: ast.Nonlocal) -> Any:
        return self.visit_Global(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        # A nonlocal variable cannot be annotated.
        if node.value is None:
            return at(node, ast.Pass())
        return self.visit(at(node, ast.Assign([node.target], node.value)))

    def visit_Assign(self, node: ast.Assign) -> Any:
        parts = getattr(node.targets[0], "elts", ())
        names = [part.id for part in parts if isinstance(part, ast.Name)]
        if len(node.targets) > 1 or not names or len(names) < len(parts):
            self.generic_visit(node)
            if any(isinstance(target, (ast.Tuple, ast.List)) for target in node.targets):
                node.value = _runtime(node, "iterated", node.value)
            return node
        needed = self._used | self._globals | self._nonlocals
        places = tuple(i for i, name in enumerate(names) if name in needed or self._one_frame)
        node.value = _runtime(node, "iterated", self._partly_used(node.value, places))
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        node.value = self.visit(node.value)
        if isinstance(node.target, ast.Attribute):
            self._announce_write(node.target, "updated")
        elif isinstance(node.target, ast.Name):
            self._reads.add(mangled(node.target.id, self._owner))
        else:
            self.generic_visit(node.target)
            node.target.value = _runtime(node, "indexed", node.target.value)
        return node

    def _adding(self, call: ast.Call, method: ast.Attribute) -> ast.Call:
        container = self._added_to(method.value)
        call.args = [self.visit(argument) for argument in call.args]
        call.keywords = [self.visit(keyword) for keyword in call.keywords]
        call.func = _runtime(call, "adder", container, ast.Constant(method.attr))
        return call

    def _added_to(self, container: ast.expr) -> ast.expr:
        """A container that is given an item, which does not depend on the items that it has."""
        if isinstance(container, ast.Attribute):
            return self._read(container, "added_to")
        return container if isinstance(container, ast.Name) else self.visit(container)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> Any:
        module = ast.Constant("." * node.level + (node.module or ""))
        names = [ast.Constant(alias.name) for alias in node.names]
        call = _runtime(node, "imported", module, load("__package__"), *names)
        return [node, at(node, ast.Expr(call))]

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        if any("not_to_static" in ast.unparse(each) for each in node.decorator_list):
            return self._as_written(node)
        _Rewriter(node, self._owner, self._reads).run()
        node.args.defaults = [self.visit(default) for default in node.args.defaults]
        node.args.kw_defaults = [each and self.visit(each) for each in node.args.kw_defaults]
        node.decorator_list = [self.visit(each) for each in node.decorator_list]
        return node

    def _as_written(self, node: ast.stmt) -> ast.stmt:
        self._reads.update(used([node]))
        return node

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> Any:
        return self._as_written(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> Any:
        return self._as_written(node)

    def visit_Match(self, node: ast.Match) -> Any:
        self.generic_visit(node)
        node.subject = _runtime(node, "examined", _runtime(node, "iterated", node.subject))
        return node

    def visit_match_case(self, node: ast.match_case) -> Any:
        node.guard = node.guard and self.visit(node.guard)
        node.body = self._block(node.body)
        return node

    # Expressions.

    def visit_Name(self, node: ast.Name) -> Any:
        if isinstance(node.ctx, ast.Load):
            self._reads.add(mangled(node.id, self._owner))
        return node

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        if isinstance(node.ctx, ast.Load):
            return self._read(node, "attribute")
        self._announce_write(node, "assigned" if isinstance(node.ctx, ast.Store) else "updated")
        return node

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        if isinstance(node.ctx, ast.Store):
            node.value = _runtime(node, "stored_in", self._added_to(node.value))
        elif isinstance(node.ctx, ast.Load):
            node.value = _runtime(node, "indexed", self._partly_used(node.value, None))
        else:
            node.value = _runtime(node, "indexed", self.visit(node.value))
        node.slice = self.visit(node.slice)
        return node

    def _partly_used(self, node: ast.expr, places: tuple[int, ...] | None) -> Any:
        """Visits a sequence of which only some places matter, or else which is about to be indexed.
        An export wants to know that of a `shape`."""
        if not (isinstance(node, ast.Attribute) and node.attr == "shape"):
            return self.visit(node)
        which = ast.parse(repr(places), mode="eval").body
        return _runtime(node, "shape", self.visit(node.value), ast.copy_location(which, node))

    def _read(self, node: ast.Attribute, how: str) -> ast.expr:
        name = ast.Constant(mangled(node.attr, self._owner))
        return ast.copy_location(_runtime(node, how, self.visit(node.value), name), node)

    def _announce_write(self, node: ast.Attribute, how: str) -> None:
        node.value = self._read(node, how)

    def visit_Call(self, node: ast.Call) -> Any:
        parameters = [*self._function.args.posonlyargs, *self._function.args.args]
        if isinstance(node.func, ast.Name) and node.func.id == "super" and not node.args:
            # It would look for `self` in the frame of a nested block.
            if parameters and self._owner:
                node.args = [at(node, load("__class__")), at(node, load(parameters[0].arg))]
            return node
        if isinstance(node.func, ast.Name) and node.func.id == "len" and len(node.args) == 1:
            node.args = [self._partly_used(node.args[0], ())]
            node.func = _runtime(node, "callee", self.visit(node.func))
            return node
        if isinstance(node.func, ast.Attribute) and node.func.attr in _ONLY_ADD:
            return self._adding(node, node.func)
        self.generic_visit(node)
        node.func = _runtime(node, "callee", node.func)
        for argument in node.args:
            if isinstance(argument, ast.Starred):
                argument.value = _runtime(node, "iterated", argument.value)
        return node

    def visit_ListComp(self, node: ast.ListComp) -> Any:
        if not self._can_defer([node]) or any(each.is_async for each in node.generators):
            return self.generic_visit(node)
        outermost = node.generators[0]
        items, outermost.iter = self.visit(outermost.iter), at(node, load("_proa_items"))
        self.generic_visit(node)
        return _runtime(node, "listed", items, thunk(node, "_proa_items"))

    def visit_comprehension(self, node: ast.comprehension) -> Any:
        self.generic_visit(node)
        node.iter = _runtime(node.iter, "iterated", node.iter)
        return node

    def visit_FormattedValue(self, node: ast.FormattedValue) -> Any:
        self.generic_visit(node)
        node.value = _runtime(node, "examined", node.value)
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        if not isinstance(node.op, ast.Not):
            return self.generic_visit(node)
        inner = node.operand
        if isinstance(inner, ast.UnaryOp) and isinstance(inner.op, ast.Not):
            return _runtime(node, "truth", self.visit(inner.operand))
        return _runtime(node, "not_", self.visit(self._test(inner)))

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        if not self._can_defer(node.values[1:]):
            return self.generic_visit(node)
        name = "and_" if isinstance(node.op, ast.And) else "or_"
        *firsts, result = [self.visit(value) for value in node.values]
        for first in reversed(firsts):
            result = _runtime(node, name, first, thunk(result))
        return result

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        if not self._can_defer([node.body, node.orelse]):
            return self.generic_visit(node)
        branches = thunk(self.visit(node.body)), thunk(self.visit(node.orelse))
        return _runtime(node, "choose", self.visit(self._test(node.test)), *branches)

    def visit_Compare(self, node: ast.Compare) -> Any:
        other = node.comparators[0]
        is_none = isinstance(other, ast.Constant) and other.value is None
        if len(node.ops) == 1 and isinstance(node.ops[0], (ast.Is, ast.IsNot)) and not is_none:
            same = _runtime(node, "is_", self.visit(node.left), self.visit(other))
            return same if isinstance(node.ops[0], ast.Is) else _runtime(node, "not_", same)
        if len(node.ops) == 1 and isinstance(node.ops[0], (ast.Eq, ast.NotEq)):
            name = "equal" if isinstance(node.ops[0], ast.Eq) else "unequal"
            return _runtime(node, name, self.visit(node.left), self.visit(other))
        if len(node.ops) == 1 or not self._can_defer(node.comparators):
            return self.generic_visit(node)
        links: list[ast.expr] = []
        for op, operand in zip(node.ops, node.comparators, strict=True):
            compare = thunk(ast.Compare(load("a"), [op], [load("b")]), "a", "b")
            links.append(ast.Tuple([compare, thunk(self.visit(operand))], ast.Load()))
        return _runtime(node, "chained", self.visit(node.left), *links)
