"""Assignments to a Layer's buffers, which the program must repeat on each call."""

import contextlib
from collections.abc import Iterator

from proa._C import Tensor, ops
from proa.framework.mode import conversion
from proa.jit._flow import in_region
from proa.jit._guards import Guards
from proa.nn.layer.layers import Layer


@contextlib.contextmanager
def updating_buffers(guards: Guards) -> Iterator[None]:
    """A buffer is written when the trace ends, so that what was read from it keeps its value."""
    replaced: dict[tuple[int, str], tuple[Layer, Tensor]] = {}

    def replace(layer: Layer, name: str, value: Tensor, is_update: bool) -> bool:
        old = layer._buffers.get(name)
        if old is None or not (is_update or (id(layer), name) in replaced):
            return False
        if in_region():
            old._assign(value)
        else:
            guards.layer(layer)
            replaced.setdefault((id(layer), name), (layer, old))
            layer._buffers[name] = ops.assign(value)
        return True

    previous, conversion.replace_buffer = conversion.replace_buffer, replace
    try:
        yield
        for (_, name), (layer, buffer) in replaced.items():
            if (value := layer._buffers.get(name)) is not None:
                buffer._assign(value)
    finally:
        conversion.replace_buffer = previous
        for (_, name), (layer, buffer) in replaced.items():
            layer._buffers[name] = buffer
