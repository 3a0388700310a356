"""Imports the parts of proa that load on first use.

A child that is forked while another thread imports would wait for ever for that module's lock.
Users cannot see when these imports happen, so a fork waits for them.
"""

import importlib
import os
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any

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


def _before_fork() -> None:
    _changed.acquire()
    _changed.wait_for(lambda: set(_importers) <= {threading.get_ident()})


os.register_at_fork(
    before=_before_fork, after_in_parent=_changed.release, after_in_child=_changed.release
)
