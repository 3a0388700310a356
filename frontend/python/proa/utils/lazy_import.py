"""Imports a package that only some uses need."""

import importlib
from types import ModuleType


def try_import(module_name: str, err_msg: str | None = None) -> ModuleType:
    """The module, or an ImportError with `err_msg` if it is not installed."""
    try:
        return importlib.import_module(module_name)
    except ImportError as error:
        raise ImportError(err_msg or f"this needs the module {module_name}; install it") from error
