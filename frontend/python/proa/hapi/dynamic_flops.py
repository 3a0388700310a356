"""Counts the arithmetic of a network, by Paddle's rules: a multiplication and an addition are one.

A counter is a forward hook that adds to its layer's `total_ops`, an int64 Tensor of shape [1].
Toolkits import the hooks, and give layers that buffer themselves.
"""

import contextlib
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from proa import nn
from proa._C import Tensor, Untraced
from proa._summary import evaluating
from proa.framework.grad_mode import no_grad
from proa.hapi.static_flops import Table
from proa.static import Program
from proa.static._structure import leaves
from proa.tensor import randn, to_tensor, zeros

Counter: TypeAlias = Callable[[Any, Any, Any], object]


def _size(x: Tensor) -> int:
    return math.prod(x.shape)


def _first_shape(values: Any) -> list[int]:
    return next((x.shape for x in leaves(values) if isinstance(x, Tensor)), [])


def count_convNd(m: Any, x: Sequence[Tensor], y: Tensor) -> None:
    is_transposed = isinstance(m, nn.Conv1DTranspose | nn.Conv2DTranspose | nn.Conv3DTranspose)
    channels = m.weight.shape[0] // m._groups if is_transposed else m.weight.shape[1]
    m.total_ops += _size(y) * (channels * math.prod(m.weight.shape[2:]) + (m.bias is not None))


def count_linear(m: Any, x: Sequence[Tensor], y: Tensor) -> None:
    m.total_ops += _size(y) * m.weight.shape[0]


def count_bn(m: Any, x: Sequence[Tensor], y: Tensor) -> None:
    m.total_ops += 2 * _size(y)


def count_avgpool(m: Any, x: Sequence[Tensor], y: Tensor) -> None:
    m.total_ops += _size(y)


count_leaky_relu = count_avgpool


def count_adap_avgpool(m: Any, x: Sequence[Tensor], y: Tensor) -> None:
    window = math.prod(max(a // b, 1) for a, b in zip(x[0].shape, y.shape, strict=True))
    m.total_ops += _size(y) * (window + 1)


def count_zero_ops(m: Any, x: Sequence[Tensor], y: Tensor) -> None:
    """For a layer that is known to cost nothing."""


def count_parameters(m: Any, x: Sequence[Tensor], y: Any) -> None:
    m.total_params[0] = sum(map(_size, m.parameters()))


def count_io_info(m: Any, x: Sequence[Tensor], y: Any) -> None:
    m.register_buffer("input_shape", to_tensor(_first_shape(x)))
    m.register_buffer("output_shape", to_tensor(_first_shape(y)))


register_hooks: dict[type, Counter] = {
    **dict.fromkeys((nn.Conv1D, nn.Conv2D, nn.Conv3D), count_convNd),
    **dict.fromkeys((nn.Conv1DTranspose, nn.Conv2DTranspose, nn.Conv3DTranspose), count_convNd),
    **dict.fromkeys((nn.BatchNorm, nn.BatchNorm2D), count_bn),
    **dict.fromkeys((nn.AvgPool1D, nn.AvgPool2D, nn.AvgPool3D), count_avgpool),
    **dict.fromkeys(
        (nn.AdaptiveAvgPool1D, nn.AdaptiveAvgPool2D, nn.AdaptiveAvgPool3D), count_adap_avgpool
    ),
    **dict.fromkeys((nn.ReLU, nn.ReLU6, nn.Dropout), count_zero_ops),
    nn.LeakyReLU: count_leaky_relu,
    nn.Linear: count_linear,
}


def dynamic_flops(
    model: nn.Layer,
    inputs: Any,
    custom_ops: Mapping[type, Counter] | None = None,
    print_detail: bool = False,
) -> int:
    """As `flops`, for a given input."""
    counters = {**register_hooks, **(custom_ops or {})}
    layers = [each for each in model.sublayers(include_self=True) if not each.sublayers()]
    shapes: dict[nn.Layer, list[list[int]]] = {}  # Of the layers that run.

    def note(layer: nn.Layer, x: Any, y: Any) -> None:
        shapes[layer] = [_first_shape(x), _first_shape(y)]

    with Untraced(), no_grad(), evaluating(model), contextlib.ExitStack() as undo:
        for layer in layers:
            layer.register_buffer("total_ops", zeros([1], "int64"), persistable=False)
            undo.callback(delattr, layer, "total_ops")
            for hook in counters.get(type(layer), count_zero_ops), note:
                undo.callback(layer.register_forward_post_hook(hook).remove)
        model(inputs)
        counts = {
            x: (sum(map(_size, x.parameters())), int(x.total_ops)) for x in layers if x in shapes
        }
    if unknown := sorted({type(x).__name__ for x in counts if type(x) not in counters}):
        print(f"Counted as nothing, for lack of a rule in custom_ops: {', '.join(unknown)}")
    if print_detail:
        table = Table(["Layer Name", "Input Shape", "Output Shape", "Params", "Flops"])
        for layer, pair in counts.items():
            table.add_row([layer.full_name(), *shapes[layer], *pair])
        table.print_table()
    parameters, total = (sum(pair[i] for pair in counts.values()) for i in (0, 1))
    print(f"Total Flops: {total}     Total Params: {parameters}")
    return total


def flops(
    net: Any,
    input_size: Sequence[int],
    custom_ops: Mapping[type, Counter] | None = None,
    print_detail: bool = False,
) -> int:
    """Prints and returns the multiply-adds of one forward pass of a Layer, in eval mode.

    It counts convolutions, Linear, BatchNorm2D, average pooling and LeakyReLU. `custom_ops` has a
    `hook(layer, inputs, output)` for any other class of layer, which adds to `layer.total_ops`.
    """
    if isinstance(net, Program):
        raise NotImplementedError("flops counts a Layer, and not a Program")
    if not isinstance(net, nn.Layer):
        warnings.warn(f"flops counts a Layer, and not a {type(net).__name__}", stacklevel=2)
        return -1
    with Untraced():
        return dynamic_flops(net, randn(input_size), custom_ops, print_detail)
