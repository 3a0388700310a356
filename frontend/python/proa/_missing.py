"""The error for a name that proa does not have."""

import functools
import sys
from typing import Any, NoReturn


def missing_name(module: str, name: str) -> AttributeError:
    message = f"proa does not have {module}.{name}; docs/supported.md lists what it has"
    # With these, Python's traceback suggests a name that is spelt alike.
    return AttributeError(message, name=name, obj=sys.modules.get(module))


def _look_up(module: str, name: str) -> NoReturn:
    raise missing_name(module, name)


def explain_missing_names(module: str) -> None:
    """Gives a `__getattr__` to a module, and to the public ones inside it that have been imported.
    It is out of sight of type checkers, which would trust any name."""
    for name, each in list(sys.modules.items()):
        if f"{name}.".startswith(f"{module}.") and "._" not in name:
            vars(each).setdefault("__getattr__", functools.partial(_look_up, name))


def _look_up_shared(package: str, module: str, name: str) -> Any:
    names = vars(sys.modules[package])
    return names[name] if name in names and name[0] != "_" else _look_up(module, name)


def share_names(package: str) -> None:
    """As `explain_missing_names`, but a module inside also finds whatever the package has.

    Paddle's users import `paddle.tensor.math.exp`, and ours may be filed elsewhere, or generated.
    """
    for name, each in list(sys.modules.items()):
        if name.startswith(f"{package}.") and "._" not in name:
            vars(each)["__getattr__"] = functools.partial(_look_up_shared, package, name)
    explain_missing_names(package)
