"""Prints proa/_C/_methods.pyi, the typed form of `class Methods` in proa/tensor/_methods.py.

Type checkers cannot use that class as Tensor's base. Its members are inferred from modules that
import Tensor, and inference fails inside an import cycle. So each is declared here as a method.

    method_stubs.py SOURCE...    the Python files of proa/tensor, the generated ones too
"""

import ast
import copy
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

Modules: TypeAlias = dict[str, ast.Module]
ROOT = "proa.tensor._methods"


@dataclass
class Definition:
    """A statement, and the module whose names it uses."""

    module: str
    node: ast.stmt


def assigned(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    targets = [node.target] if isinstance(node, ast.AnnAssign) else getattr(node, "targets", [])
    return [target.id for target in targets if isinstance(target, ast.Name)]


def origin(modules: Modules, module: str, name: str) -> str | None:
    """The module that defines a name which `module` uses, or None for a builtin."""
    starred = []
    for node in modules[module].body:
        if name in assigned(node):
            return module
        if isinstance(node, ast.ImportFrom) and node.module:
            if any(alias.name == name for alias in node.names):
                return node.module
            if node.names[0].name == "*":
                starred.append(node.module)
    return next(filter(None, (origin(modules, each, name) for each in starred)), None)


def resolve(modules: Modules, module: str, value: ast.expr) -> Definition:
    """The `def` or `class` that gives an expression its signature."""
    match value:
        case ast.Attribute(ast.Name(owner), name):
            return resolve(modules, f"{origin(modules, module, owner)}.{owner}", ast.Name(name))
        case ast.Name(name) if (home := origin(modules, module, name)) in modules:
            node = next(node for node in modules[home].body if name in assigned(node))
            if isinstance(node, ast.Assign):
                return resolve(modules, home, node.value)
            return Definition(home, node)
        case ast.Call(factory, [ast.Constant(), *_]):  # It defines a function and returns that.
            outer = resolve(modules, module, factory)
            for inner in ast.iter_child_nodes(outer.node):
                if isinstance(inner, ast.FunctionDef):
                    return Definition(outer.module, inner)
        case ast.Call(_, [wrapped, *_]):  # A decorator, which keeps the signature.
            return resolve(modules, module, wrapped)
    sys.exit(f"{module}: cannot find the signature of `{ast.unparse(value)}`")


def declared(function: Definition, name: str, is_property: bool = False) -> Definition:
    """As a method without a body. Its first parameter is `self`, and no default is shown."""
    node = copy.deepcopy(function.node)
    assert isinstance(node, ast.FunctionDef)
    node.name = name
    node.body = node.body[:1] if ast.get_docstring(node) else [ast.Expr(ast.Constant(...))]
    node.decorator_list = node.decorator_list if is_property else []
    arguments = node.args
    if first := (arguments.posonlyargs or arguments.args)[:1]:
        first[0].arg, first[0].annotation = "self", None
    else:
        arguments.args = [ast.arg("self")]
    arguments.defaults = [ast.Constant(...) for _ in arguments.defaults]
    arguments.kw_defaults = [each and ast.Constant(...) for each in arguments.kw_defaults]
    return Definition(function.module, node)


def spread_form(method: Definition, position: int) -> Definition:
    """For `@spread`: that parameter takes separate sizes, and the later ones are keywords."""
    node = copy.deepcopy(method.node)
    assert isinstance(node, ast.FunctionDef)
    arguments = node.args
    sizes, *later = arguments.args[position:]
    arguments.args, arguments.defaults = arguments.args[:position], []
    arguments.vararg = ast.arg(sizes.arg, ast.parse("int | Tensor", mode="eval").body)
    arguments.kwonlyargs[:0] = later
    arguments.kw_defaults[:0] = [ast.Constant(...) for _ in later]
    return Definition(method.module, node)


def forms(function: Definition, name: str) -> list[Definition]:
    """The method, with what its decorators let it take besides."""
    methods = [declared(function, name)]
    assert isinstance(function.node, ast.FunctionDef)
    assert isinstance(methods[0].node, ast.FunctionDef)
    for decorator in reversed(function.node.decorator_list):
        match decorator:
            case ast.Name("aliased"):
                methods[0].node.args.kwarg = ast.arg("torch_keywords", ast.Name("object"))
            case ast.Call(ast.Name("spread"), [ast.Constant(int(position))]) if position > 0:
                methods[0].node.decorator_list = [ast.Name("overload")]
                methods.append(spread_form(methods[0], position))
    return methods


def members(modules: Modules, methods: Definition) -> Iterator[Definition]:
    assert isinstance(methods.node, ast.ClassDef)
    for base in methods.node.bases:
        yield from members(modules, resolve(modules, methods.module, base))
    for node in methods.node.body:
        if isinstance(node, ast.FunctionDef):
            yield declared(Definition(methods.module, node), node.name, bool(node.decorator_list))
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant):
            yield Definition(methods.module, node)
        elif isinstance(node, ast.Assign):
            function = resolve(modules, methods.module, node.value)
            yield from (form for name in assigned(node) for form in forms(function, name))


def stub(modules: Modules) -> str:
    body = list(members(modules, resolve(modules, ROOT, ast.Name("Methods"))))
    names = {name for member in body for name in assigned(member.node)}
    imports = {"import builtins", "from typing import overload"}
    for member in body:
        if not isinstance(member.node, ast.FunctionDef):
            continue
        for annotated in filter(None, [member.node.args, member.node.returns]):
            for use in (node for node in ast.walk(annotated) if isinstance(node, ast.Name)):
                if home := origin(modules, member.module, use.id):
                    imports.add(f"from {home} import {use.id}")
                elif use.id in names:  # `int` is a method too.
                    use.id = f"builtins.{use.id}"
    methods = ast.parse("class Methods: ...").body[0]
    assert isinstance(methods, ast.ClassDef)
    methods.body = [member.node for member in body]
    return "\n".join(["# Written by method_stubs.py.", *sorted(imports), "", ast.unparse(methods)])


def main() -> None:
    paths = map(Path, sys.argv[1:])
    print(stub({f"proa.tensor.{path.stem}": ast.parse(path.read_text()) for path in paths}))


if __name__ == "__main__":
    main()
