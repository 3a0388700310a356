"""Models from a folder that has a `hubconf.py`, whose public functions make them.

That file is code, and is run. proa does not fetch it from GitHub or Gitee: clone the repository.
"""

import builtins
import importlib.util
import os
import sys
from types import ModuleType
from typing import Any

__all__ = ["help", "list", "load"]


def _configuration(repo_dir: str, source: str) -> ModuleType:
    if source in ("github", "gitee"):
        raise NotImplementedError(f'hub fetches no code: clone {repo_dir}, and use source="local"')
    if source != "local":
        raise ValueError(f'source must be "local", "github" or "gitee", but is {source!r}')
    path = os.path.join(folder := os.path.abspath(repo_dir), "hubconf.py")
    spec = importlib.util.spec_from_file_location("hubconf", path)
    if not os.path.isfile(path) or spec is None or spec.loader is None:
        raise RuntimeError(f"there is no file {path}")
    module = importlib.util.module_from_spec(spec)
    sys.path.insert(0, folder)  # It may import the modules beside it.
    try:
        spec.loader.exec_module(module)
    except ImportError as error:
        raise RuntimeError(f"cannot run {path}: {error}") from error
    finally:
        sys.path.remove(folder)
    return module


def _entry(module: ModuleType, name: str) -> Any:
    if not isinstance(name, str):
        raise ValueError(f"model must be the name of a function, but is {name!r}")
    if not callable(entry := getattr(module, name, None)):
        raise RuntimeError(f"{module.__file__} has no function {name}")
    return entry


def list(repo_dir: str, source: str = "github", force_reload: bool = False) -> builtins.list[str]:
    """The names of the models."""
    members = vars(_configuration(repo_dir, source))
    return sorted(name for name, each in members.items() if callable(each) and name[0] != "_")


def help(repo_dir: str, model: str, source: str = "github", force_reload: bool = False) -> Any:
    """The docstring of a model's function."""
    return _entry(_configuration(repo_dir, source), model).__doc__


def load(
    repo_dir: str, model: str, source: str = "github", force_reload: bool = False, **kwargs: Any
) -> Any:
    """Calls a model's function with `kwargs`, once the file's `dependencies` are found."""
    module = _configuration(repo_dir, source)
    needed = getattr(module, "dependencies", None) or ()
    if missing := [name for name in needed if not _is_installed(name)]:
        raise RuntimeError(f"{module.__file__} needs {', '.join(missing)}")
    return _entry(module, model)(**kwargs)


def _is_installed(name: str) -> bool:
    try:
        importlib.import_module(name)
    except ImportError:
        return False
    return True
