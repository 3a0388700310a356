"""Whether ops run at once, or are added to a Program."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Any

from proa import _C


class _Conversion(threading.local):
    """What to_static sets while it traces."""

    def __init__(self) -> None:
        # They give what to call in place of a function, and of a Layer's forward.
        self.apply: Callable[[Any], Callable[..., Any]] | None = None
        self.forward_of: Callable[[Any], Callable[..., Any]] | None = None
        # Given an object and the attribute that is about to be set, gives what to set it on.
        self.assigning: Callable[[Any, str], Any] = lambda owner, name: owner
        # Is told of a tensor whose elements a list is about to copy, where eager mode would share.
        self.packing: Callable[[Any], None] = lambda x: None
        # Stands around code that runs only if a tensor says so.
        self.maybe_run: Callable[[], contextlib.AbstractContextManager[None]] = (
            contextlib.nullcontext
        )


conversion = _Conversion()


class _Export(threading.local):
    # While a model is traced to be saved. It may later be run on other sizes than it declares.
    is_active = False
    has_folded_sizes = False  # See `program.note_folded_sizes`.


export = _Export()


@contextlib.contextmanager
def exporting() -> Iterator[None]:
    """Stands around the trace of a model that is to be saved."""
    previous = export.is_active, export.has_folded_sizes
    export.is_active, export.has_folded_sizes = True, False
    try:
        yield
    finally:
        export.is_active, export.has_folded_sizes = previous


def in_dynamic_mode() -> bool:
    """Whether this thread's ops run at once: false in static mode, and while `to_static` traces."""
    return not _C.is_tracing()
