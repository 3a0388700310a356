"""Prints supported.md, for the `proa` package on PYTHONPATH. See BUILD."""

import importlib
import pkgutil
import textwrap
from collections.abc import Iterable, Iterator
from types import ModuleType

import proa

# They hold what other modules publish, and the machinery behind it.
INTERNAL = {"proa.base", "proa.framework", "proa.nn.layer", "proa.tensor"}

HEADER = """\
# The Python names

Written from the `proa` package by `tools/bazel run //docs:update_supported`.

With `import proa as paddle`, each name here stands for Paddle's, but for proa's own
[`install_as_paddle`](python.md). Any other raises `AttributeError`.
[Another page](differences.md) says where their behaviour differs."""


def public_names(module: ModuleType) -> list[str]:
    if hasattr(module, "__all__"):
        names = list(module.__all__)
    elif hasattr(module, "__path__"):  # A package imports only what it publishes.
        names = [name for name in dir(module) if not name.startswith("_")]
    else:
        names = [
            name
            for name, value in vars(module).items()
            if not name.startswith("_") and getattr(value, "__module__", "") == module.__name__
        ]
    return [name for name in names if not isinstance(getattr(module, name), ModuleType)]


def sections(module: ModuleType) -> Iterator[tuple[str, list[str]]]:
    """The module and those inside it, but for any whose names the module gathers."""
    names = public_names(module)
    yield module.__name__, names
    inside = pkgutil.iter_modules(getattr(module, "__path__", []), f"{module.__name__}.")
    for path in sorted({info.name for info in inside} - INTERNAL):
        if "._" not in path:
            child = importlib.import_module(path)
            is_gathered = module is not proa and not set(public_names(child)).isdisjoint(names)
            if hasattr(child, "__path__") or not is_gathered:
                yield from sections(child)


def section(title: str, names: Iterable[str]) -> str:
    listed = ", ".join(f"`{name}`" for name in sorted(names, key=lambda name: (name.lower(), name)))
    return f"## {title}\n\n{textwrap.fill(listed, 100)}"


def main() -> None:
    top, *rest = (section(title, names) for title, names in sections(proa) if names)
    members = section("proa.Tensor", (name for name in dir(proa.Tensor) if name[0] != "_"))
    print(HEADER, top, members, *rest, sep="\n\n")


if __name__ == "__main__":
    main()
