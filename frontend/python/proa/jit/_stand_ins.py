"""Tensor's methods where Paddle's whole-graph conversion reads them otherwise than eager mode."""

import contextlib
from collections.abc import Callable
from typing import Any

from proa._C import Tensor, TracedValueError, ops
from proa.jit._flow import is_undecided
from proa.jit._folded_sizes import note_read
from proa.static._numbers import Number


def elements_of(x: Tensor, how: str, *index: Any) -> Any:
    """As in Paddle, a whole graph takes the tensor for its array. Its items are numbers."""
    if how == "numpy":
        return x.detach()._copy()
    if how == "item":
        if index:
            x = x.flatten()[index[0]] if len(index) == 1 else x[index]
        return Number(x.reshape([]))
    if -1 in x.shape:
        raise TracedValueError(f"tolist() needs all dims, but the shape is {x.shape}")
    note_read(x, range(x.ndim))
    return [elements_of(row, how) for row in x] if x.ndim else Number(x)


def squeezing(squeeze: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """As in Paddle, an export takes an unknown dim that is squeezed for 1, since the code that
    follows may need the rank. The model refuses any other size there."""

    def call(*args: Any, **kwargs: Any) -> Tensor:
        named = (kwargs[key] for key in ("axis", "dim") if key in kwargs)
        axes = args[1] if len(args) > 1 else next(named, None)
        axes = axes if isinstance(axes, (list, tuple)) else [axes]
        x: Any = args[0] if args else None
        with contextlib.suppress(TracedValueError):  # Its own rank may be unknown.
            if is_undecided(x) and all(type(axis) is int for axis in axes):
                listed = {axis + x.ndim if axis < 0 else axis for axis in axes}
                ones = [int(i in listed and size < 0) for i, size in enumerate(x.shape)]
                args = (ops.reshape(x, ones), *args[1:]) if any(ones) else args
        return squeeze(*args, **kwargs)

    return call
