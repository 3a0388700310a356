"""Finds the syntax tree of a function, and compiles one back into code for the same closure."""

import __future__

import ast
import copy
import dis
import functools
import linecache
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType

# The free variable through which converted code reaches `_runtime`.
RUNTIME = "_proa"

# They vary with the statements around a function, or say nothing that the rest does not.
_INCIDENTAL = ("PUSH_NULL", "EXTENDED_ARG", "NOP")


@dataclass(frozen=True)
class Definition:
    """A private copy of a function's tree, and the class that its private names belong to."""

    node: ast.FunctionDef
    owner: str


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """`code`, and that of every function and class inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def mangled(name: str, owner: str) -> str:
    """What the compiler makes of `name` inside class `owner`."""
    owner = owner.lstrip("_")
    is_private = name.startswith("__") and not name.endswith("__")
    return f"_{owner}{name}" if owner and is_private else name


def find(function: FunctionType) -> Definition | None:
    """None if there is no source, or if it has been edited since the function was compiled."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    for node, owner in _definitions(text).get((code.co_firstlineno, code.co_name), ()):
        definition = Definition(_bare(node), owner)
        if _was_instrumented(code) or _outline(build(definition, code)) == _outline(code):
            return definition
    return None


def build(definition: Definition, original: CodeType) -> CodeType:
    """Code whose free variables are among those of `original`, and RUNTIME."""
    # The extra underscores keep the class from hiding the real one, and mangle names alike.
    module = ast.parse(
        f"def outer({', '.join([*original.co_freevars, RUNTIME])}):\n"
        f"  class ___{definition.owner}: pass"
    )
    holder = next(node for node in ast.walk(module) if isinstance(node, ast.ClassDef))
    holder.body = [definition.node]
    flags = original.co_flags & __future__.annotations.compiler_flag
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SyntaxWarning)
        code: CodeType = compile(module, original.co_filename, "exec", flags, dont_inherit=True)
    for _ in range(3):
        code = next(constant for constant in code.co_consts if isinstance(constant, CodeType))
    return code.replace(co_name=original.co_name)


@functools.lru_cache(maxsize=16)
def _definitions(
    text: str,
) -> dict[tuple[int, str], list[tuple[ast.FunctionDef | ast.Lambda, str]]]:
    """The functions of a file and their classes, by first line and name."""
    found: dict[tuple[int, str], list[tuple[ast.FunctionDef | ast.Lambda, str]]] = {}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pending: list[tuple[ast.AST, str]] = [(ast.parse(text), "")]
    except (SyntaxError, ValueError):
        return found
    while pending:
        node, owner = pending.pop()
        if isinstance(node, ast.FunctionDef):
            line = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
            found.setdefault((line, node.name), []).append((node, owner))
        elif isinstance(node, ast.Lambda):
            found.setdefault((node.lineno, "<lambda>"), []).append((node, owner))
        elif isinstance(node, ast.ClassDef):
            owner = node.name
        pending += [(child, owner) for child in ast.iter_child_nodes(node)]
    return found


def _bare(node: ast.FunctionDef | ast.Lambda) -> ast.FunctionDef:
    """A copy without what was evaluated when the function was defined."""
    node = copy.deepcopy(node)
    (bare,) = ast.parse("def function(): pass").body
    assert isinstance(bare, ast.FunctionDef)
    ast.copy_location(bare, node)
    bare.args = node.args
    bare.args.defaults = []
    bare.args.kw_defaults = [None] * len(bare.args.kwonlyargs)
    for argument in ast.walk(bare.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    if isinstance(node, ast.Lambda):
        bare.body = [ast.copy_location(ast.Return(node.body), node.body)]
    else:
        bare.body = node.body
    return bare


def _was_instrumented(code: CodeType) -> bool:
    """Whether an import hook, such as a test runner's, put names in it that no source can have."""
    names = (name for part in nested_code(code) for name in part.co_names)
    return any(name.startswith("@") for name in names)


def _outline(code: CodeType) -> list[tuple[str, str]]:
    steps = []
    for part in nested_code(code):
        steps.append(("arguments", repr(part.co_varnames[: part.co_argcount])))
        for step in dis.get_instructions(part):
            if step.opname in _INCIDENTAL:
                continue
            value = step.argval
            if isinstance(value, frozenset):
                value = sorted(map(repr, value))
            is_place = isinstance(value, CodeType) or step.opcode in dis.hasjrel + dis.hasjabs
            is_path = isinstance(value, str) and "<locals>" in value
            name = step.opname.replace("METHOD", "FUNCTION" if "CALL" in step.opname else "ATTR")
            steps.append((name, "" if is_place or is_path else repr(value)))
    return steps
