"""Mixed precision for Programs. `proa.amp.auto_cast` works while one is built, and is the way."""

import contextlib
from collections.abc import Iterator

from proa import _missing, _unsupported


@contextlib.contextmanager
def fp16_guard() -> Iterator[None]:
    """Marks the ops that `decorate` may cast. As in Paddle, it does nothing without that."""
    yield


_unsupported.declare(
    __name__,
    "build the program under amp.auto_cast",
    "AutoMixedPrecisionLists CustomOpLists cast_model_to_fp16 cast_parameters_to_fp16 decorate",
)
_missing.explain_missing_names(__name__)
