"""Normalization."""

from collections.abc import Sequence
from typing import Any

from proa._C import Tensor, ops
from proa.nn.functional._windows import layout_of
from proa.tensor._arguments import dims, in_float32
from proa.tensor.manipulation import moveaxis

__all__ = [
    "batch_norm",
    "instance_norm",
    "layer_norm",
    "local_response_norm",
    "normalize",
    "rms_norm",
]


def batch_norm(
    x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    data_format: str = "NCHW",
    use_global_stats: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """(x - mean) / sqrt(variance + epsilon) * weight + bias, for each channel.

    In training the statistics are the batch's own, and each running one becomes momentum * itself +
    (1 - momentum) * the batch's. Otherwise the running ones are used. `use_global_stats` makes that
    choice whatever `training` says.
    """
    uses_running = not training if use_global_stats is None else use_global_stats
    options: dict[str, Any] = {
        "is_test": not training,
        "momentum": momentum,
        "epsilon": epsilon,
        "data_format": layout_of(data_format),
        "use_global_stats": uses_running,
        "trainable_statistics": use_global_stats is False,
    }
    inputs = x, running_mean, running_var, weight, bias
    if uses_running:
        return ops.batch_norm(*inputs, **options)
    y: Tensor = ops.batch_norm.into([None, running_mean, running_var], *inputs, **options)[0]
    return y


def layer_norm(
    x: Tensor,
    normalized_shape: int | Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    epsilon: float = 1e-5,
    name: str | None = None,
) -> Tensor:
    """Gives x a mean of 0 and a variance of 1 over its last axes, which have `normalized_shape`,
    and then applies a weight and a bias of that shape."""
    shape = list(normalized_shape) if isinstance(normalized_shape, Sequence) else [normalized_shape]
    first = x.ndim - len(shape)
    if first < 0 or any(
        size not in (-1, wanted) for size, wanted in zip(x.shape[first:], shape, strict=True)
    ):
        raise ValueError(f"layer_norm: the input's shape must end in {shape}, but is {x.shape}")
    if len(shape) > 1:
        weight, bias = (
            each if each is None else ops.reshape(each, [-1]) for each in (weight, bias)
        )
    return ops.layer_norm(x, weight, bias, epsilon=epsilon, begin_norm_axis=first)


def instance_norm(
    x: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.9,
    eps: float = 1e-5,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """group_norm with a group for each channel. As in Paddle, the running statistics are neither
    read nor updated, and `use_input_stats` is obsolete."""
    if layout_of(data_format) == "NCHW":
        return ops.instance_norm(x, weight, bias, epsilon=eps)
    return moveaxis(ops.instance_norm(moveaxis(x, -1, 1), weight, bias, epsilon=eps), 1, -1)


def rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float = 1e-5,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """`input` over its root mean square on the last axes, times `weight`; and 1 over that root."""
    out, inverse = ops.rms_norm.all(input, weight, normalized_shape=normalized_shape, epsilon=eps)
    return out, inverse


@in_float32
def local_response_norm(
    x: Tensor,
    size: int,
    alpha: float = 1e-4,
    beta: float = 0.75,
    k: float = 1.0,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """x / (k + alpha * m) ** beta, where m is the mean square of `size` neighbouring channels.
    Those beyond the ends count as zeros."""
    if x.ndim < 3:
        raise ValueError(f"local_response_norm needs 3 dims or more, but the shape is {x.shape}")
    if size < 1:
        raise ValueError(f"local_response_norm: size must be positive, but is {size}")
    # Each sample is pooled as one image, with the channels along a side.
    ends = [size // 2, (size - 1) // 2]
    if layout_of(data_format) == "NCHW":
        first, last, kernel, paddings = 2, -1, [size, 1], [*ends, 0, 0]
    else:
        first, last, kernel, paddings = 1, -2, [1, size], [0, 0, *ends]
    image = ops.unsqueeze(ops.flatten(ops.square(x), start_axis=first, stop_axis=last), [1])
    means = ops.pool2d(image, kernel, paddings=paddings, pooling_type="avg", exclusive=False)
    return x * ops.pow(ops.scale(ops.reshape(means, dims(x)), alpha, bias=k), y=-beta)


@in_float32
def normalize(
    x: Tensor, p: float = 2, axis: int = 1, epsilon: float = 1e-12, name: str | None = None
) -> Tensor:
    """x divided by its p-norm along `axis`, or by `epsilon` if that is greater."""
    norm = ops.p_norm(x, porder=p, axis=0 if x.ndim == 0 and axis == 1 else axis, keepdim=True)
    return x / ops.maximum(norm, ops.full(shape=[], value=epsilon, dtype=x.dtype)._beside(x))
