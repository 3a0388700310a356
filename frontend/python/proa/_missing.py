"""The error for a name that proa does not have."""

import sys
from typing import NoReturn


def missing_name(module: str, name: str) -> AttributeError:
    message = f"proa does not have {module}.{name}; docs/supported.md lists what it has"
    # With these, Python's traceback suggests a name that is spelt alike.
    return AttributeError(message, name=name, obj=sys.modules.get(module))


def explain_missing_names(module: str) -> None:
    """Gives a module a `__getattr__`, out of sight of type checkers, which would trust any name."""

    def look_up(name: str) -> NoReturn:
        raise missing_name(module, name)

    vars(sys.modules[module])["__getattr__"] = look_up
