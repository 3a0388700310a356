#!/usr/bin/env python3
"""Checks that the Python package has no import loop, and that its layers import only downward.

    tools/lint/imports.py [PACKAGE_FOLDER]

Every import counts: inside a function, under TYPE_CHECKING, or by a literal name as in
`_lazy.load("proa.nn")`. A module that the folder lacks, such as the extension or a generated one,
has its place in the order and imports nothing. Name the built package to check those too.
"""

import ast
import graphlib
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path

# None of these may import a later one, directly or through other modules.
LAYERS = ("framework", "tensor", "nn", "optimizer", "static", "jit")

SOURCES = Path(__file__).parents[2] / "frontend/python/proa"

Graph = dict[str, set[str]]  # What each module imports.


class Package:
    """The syntax trees of a package's modules."""

    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self.trees: dict[str, ast.Module] = {}
        self.packages: set[str] = set()
        for file in sorted(folder.rglob("*.py")):
            module = ".".join(file.relative_to(folder.parent).with_suffix("").parts)
            if file.stem == "__init__":
                self.packages.add(module := module.rpartition(".")[0])
            self.trees[module] = ast.parse(file.read_bytes(), file)

    def graph(self) -> Graph:
        return {module: set(self._imports(module)) for module in self.trees}

    def _imports(self, module: str) -> Iterator[str]:
        for node in ast.walk(self.trees[module]):
            for target in self._targets(node, module):
                if target != module and _is_within(target, self.name):
                    yield target
                    # Its packages are run first, unless the importer's own import has run them.
                    yield from (each for each in _parents(target) if not _is_within(module, each))

    def _targets(self, node: ast.AST, module: str) -> list[str]:
        match node:
            case ast.Import(names=names):
                return [each.name for each in names]
            case ast.ImportFrom(names=names):
                source = self._source(node, module)
                return [
                    f"{source}.{each.name}" if self._is_module(source, each.name) else source
                    for each in names
                ]
            case ast.Call(func=function, args=[ast.Constant(value=str(name)), *_]):
                loads = ast.unparse(function).endswith(("import_module", "__import__"))
                return [name] if loads or ast.unparse(function).startswith("_lazy.") else []
        return []

    def _source(self, node: ast.ImportFrom, module: str) -> str:
        """What follows `from`, as an absolute name."""
        parts = module.split(".") + ["__init__"] * (module in self.packages)
        return ".".join(filter(None, [*parts[: -node.level], node.module]))

    def _is_module(self, source: str, name: str) -> bool:
        """Whether `from source import name` takes a submodule. A name that the package does not
        define is taken for one that the build adds."""
        if f"{source}.{name}" in self.trees:
            return True
        if source not in self.packages or name == "*":
            return False
        defined = set(self._defined(source))
        return name not in defined and (name.startswith("_") or "*" not in defined)

    def _defined(self, package: str) -> Iterator[str]:
        for node in ast.walk(self.trees[package]):
            match node:
                case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                    yield name
                case ast.Name(id=name, ctx=ast.Store()):
                    yield name
                case ast.ImportFrom(names=names) if self._source(node, package) != package:
                    yield from (each.asname or each.name for each in names)


def _is_within(module: str, package: str) -> bool:
    return f"{module}.".startswith(f"{package}.")


def _parents(module: str) -> Iterator[str]:
    while module := module.rpartition(".")[0]:
        yield module


def _layer(module: str) -> int | None:
    top = module.partition(".")[2].partition(".")[0]
    return LAYERS.index(top) if top in LAYERS else None


def loops(graph: Graph) -> Iterator[str]:
    """One loop, if there is any."""
    try:
        graphlib.TopologicalSorter({key: sorted(graph[key]) for key in graph}).prepare()
    except graphlib.CycleError as error:
        yield f"import loop: {' -> '.join(reversed(error.args[1]))}"


def upward_imports(graph: Graph) -> Iterator[str]:
    """The shortest paths from each layer to later ones, through modules of no layer."""
    for own in range(len(LAYERS)):
        seen = {module for module in graph if _layer(module) == own}
        paths = deque([module] for module in sorted(seen))
        while paths:
            path = paths.popleft()
            for target in sorted(graph.get(path[-1], set()) - seen):
                seen.add(target)
                if (layer := _layer(target)) is None:
                    paths.append([*path, target])
                elif layer > own:
                    route = " -> ".join([*path, target])
                    yield f"{LAYERS[own]} must not import {LAYERS[layer]}: {route}"


def problems(folder: Path) -> list[str]:
    graph = Package(folder).graph()
    if not graph:
        return [f"{folder} holds no Python module"]
    return [*loops(graph), *upward_imports(graph)]


if __name__ == "__main__":
    found = problems(Path(sys.argv[1]).absolute() if len(sys.argv) > 1 else SOURCES)
    sys.exit("\n".join(found) or None)
