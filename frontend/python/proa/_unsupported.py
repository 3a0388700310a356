"""Names that can be imported, but raise NotImplementedError when they are used.

Toolkits import much at the top of a module that they use only on other hardware, or with several
processes. Such a name has to exist, and must never pretend to work.
"""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn, TypeVar

from proa import _missing

_Function = TypeVar("_Function")


def _make(module: str, name: str, reason: str) -> Any:
    message = f"{module}.{name} is not supported: {reason}"

    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(message)

    about = {"__module__": module, "__qualname__": name, "__doc__": f"Not supported: {reason}."}
    if name.lstrip("_")[0].isupper():
        return type(name, (), {"__init__": refuse, "_is_unsupported": True, **about})
    for key, value in {"__name__": name, "_is_unsupported": True, **about}.items():
        setattr(refuse, key, value)
    return refuse


def module_at(path: str) -> ModuleType:
    """The module of that name that is loaded or loading, or else a new one that has no file."""
    if path not in sys.modules:
        package, _, name = path.rpartition(".")
        made = sys.modules[path] = ModuleType(path)
        made.__spec__, made.__path__ = ModuleSpec(path, None, is_package=True), []
        vars(module_at(package)).setdefault(name, made)
        _missing.explain_missing_names(path)
    return sys.modules[path]


def declare(module: str, reason: str, names: str) -> None:
    """Gives `module` each of the space-separated `names`. One with a capital is a class, which can
    be subclassed and tested for, but not instantiated. The others are functions.

    A name with dots, such as "metadata.Metadata", goes in a submodule, which is made if need be.
    `reason` ends the message "... is not supported: ".
    """
    for dotted in names.split():
        path, _, name = f"{module}.{dotted}".rpartition(".")
        setattr(module_at(path), name, _make(path, name, reason))


def marked(function: _Function) -> _Function:
    """For a function that does nothing but refuse, in words of its own."""
    vars(function)["_is_unsupported"] = True
    return function


def is_unsupported(value: object) -> bool:
    """Whether it only refuses: `declare` made it, or it is `marked`."""
    return getattr(value, "_is_unsupported", False) is True
