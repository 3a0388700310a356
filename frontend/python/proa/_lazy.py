"""Imports the parts of proa that load on first use.

A child that is forked while another thread imports would wait for ever for that module's lock.
Users cannot see when these imports happen, so a fork waits for them.
"""

import importlib
import importlib.util
import os
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any

from proa import _missing, _unsupported

_importers: list[int] = []  # A thread's id, for each import that it is in.
_changed = threading.Condition(threading.Lock())


def load(name: str) -> ModuleType:
    with _changed:
        _importers.append(threading.get_ident())
    try:
        return importlib.import_module(name)
    finally:
        with _changed:
            _importers.remove(threading.get_ident())
            _changed.notify_all()


def function(module: str, name: str) -> Callable[..., Any]:
    """Stands for a function of a module that loads on the first call."""
    return lambda *args, **kwargs: getattr(load(module), name)(*args, **kwargs)


def forward(module: str, target: str) -> None:
    """Has `module` also give the names of `target`, which loads when one of them is first read.

    Paddle files some names in a module that ours may not import them into, for the order of the
    layers. `module` is made if there is none.
    """
    owner = _unsupported.module_at(module)

    def look_up(name: str) -> Any:
        if name.isidentifier() and not name.startswith("__"):
            if "__path__" in vars(owner) and importlib.util.find_spec(f"{module}.{name}"):
                return load(f"{module}.{name}")
            if hasattr(found := load(target), name):
                return getattr(found, name)
        raise _missing.missing_name(module, name)

    vars(owner)["__getattr__"] = look_up


def _before_fork() -> None:
    _changed.acquire()
    _changed.wait_for(lambda: set(_importers) <= {threading.get_ident()})


os.register_at_fork(
    before=_before_fork, after_in_parent=_changed.release, after_in_child=_changed.release
)
