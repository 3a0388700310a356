"""Paddle has two IRs, and guards that choose between them. proa has one."""

import contextlib
import warnings
from collections.abc import Iterator

from proa.base.dygraph.base import in_mode


def IrGuard() -> contextlib.AbstractContextManager[None]:
    """Static mode."""
    return in_mode(is_dynamic=False)


def DygraphPirGuard() -> contextlib.AbstractContextManager[None]:
    """Has `to_static` use PIR, as it always does."""
    return contextlib.nullcontext()


@contextlib.contextmanager
def DygraphOldIrGuard() -> Iterator[None]:
    """Warns that there is no older IR to switch to."""
    warnings.warn("proa has no older IR: models are saved as .json, not as .pdmodel", stacklevel=3)
    yield


@contextlib.contextmanager
def OldIrGuard() -> Iterator[None]:
    """Static mode, with a warning that there is no older IR to switch to."""
    with DygraphOldIrGuard(), IrGuard():
        yield
