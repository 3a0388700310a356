"""The public parts of `paddle.utils`."""

import importlib
from types import ModuleType

from proa import _missing
from proa.utils import dlpack, download, unique_name
from proa.utils._install_check import require_version, run_check

__all__ = ["dlpack", "download", "require_version", "run_check", "try_import", "unique_name"]


def try_import(module_name: str, err_msg: str | None = None) -> ModuleType:
    """The module, or an ImportError with `err_msg` if it is not installed."""
    try:
        return importlib.import_module(module_name)
    except ImportError as error:
        raise ImportError(err_msg or f"this needs the module {module_name}; install it") from error


_missing.explain_missing_names(__name__)
