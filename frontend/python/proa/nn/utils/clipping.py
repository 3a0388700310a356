"""Clipping gradients in place, between `backward` and an optimizer's step."""

import math
from collections.abc import Iterable

from proa._C import Tensor, dtype, ops
from proa.framework.grad_mode import no_grad
from proa.framework.mode import in_dynamic_mode
from proa.tensor._arguments import converted


def _gradients(user: str, parameters: Iterable[Tensor] | Tensor) -> list[Tensor]:
    if not in_dynamic_mode():
        raise RuntimeError(f"{user} works only in eager mode")
    given = [parameters] if isinstance(parameters, Tensor) else parameters
    return [grad for parameter in given if (grad := parameter.grad) is not None]


def clip_grad_norm_(
    parameters: Iterable[Tensor] | Tensor,
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
) -> Tensor:
    """Scales all the gradients by one factor, so that their joint norm is at most `max_norm`.
    Returns the norm that they had. `norm_type` is 0, 1, 2 or infinity."""
    grads = _gradients("clip_grad_norm_", parameters)
    if norm_type not in (0, 1, 2, math.inf):
        raise ValueError(f"clip_grad_norm_: norm_type must be 0, 1, 2 or inf, not {norm_type!r}")
    if not grads:
        return ops.full(shape=[], value=0, dtype=dtype.float32)
    wide = dtype.float64 if any(each.dtype is dtype.float64 for each in grads) else dtype.float32

    def norm(x: Tensor) -> Tensor:
        return ops.p_norm(ops.reshape(converted(x, wide), [-1]), porder=float(norm_type), axis=0)

    with no_grad():
        total = norm(ops.stack([norm(grad)._beside(grads[0]) for grad in grads]))
        if error_if_nonfinite and not ops.isfinite(total):
            raise RuntimeError(f"clip_grad_norm_: the norm of the gradients is {total.item()}")
        factor = (float(max_norm) / (total + 1e-6)).clip(max=1.0)
        for grad in grads:
            ops.multiply.inplace(grad, converted(factor, grad.dtype)._beside(grad))
    return total


def clip_grad_value_(parameters: Iterable[Tensor] | Tensor, clip_value: float) -> None:
    """Holds each element of the gradients between -clip_value and clip_value."""
    with no_grad():
        for grad in _gradients("clip_grad_value_", parameters):
            ops.clip.inplace(grad, -float(clip_value), float(clip_value))
