"""Gradient clipping, for an optimizer's `grad_clip`. It skips parameters without `need_clip`."""

from typing import TypeAlias

from proa import _missing, _unsupported
from proa._C import Tensor, dtype, is_tracing, ops
from proa.framework.dtypes import HALVES
from proa.framework.grad_mode import no_grad
from proa.tensor._arguments import converted, like

__all__ = ["ClipGradByGlobalNorm", "ClipGradByNorm", "ClipGradByValue"]

Pairs: TypeAlias = list[tuple[Tensor, Tensor]]


def clip_by_norm(x: Tensor, max_norm: float, name: str | None = None) -> Tensor:
    """x, scaled down if need be so that its L2 norm is at most `max_norm`."""
    return ops.clip_by_norm(x, max_norm=max_norm)


def _squared_l2_norm(x: Tensor) -> Tensor:
    return ops.squared_l2_norm(converted(x, dtype.float32) if x.dtype in HALVES else x)


class ClipGradBase:
    """As in Paddle, a subclass defines `_dygraph_clip`, and `_pir_clip` if a Program needs
    another."""

    def __call__(self, params_grads: Pairs) -> Pairs:
        with no_grad():
            return (self._pir_clip if is_tracing() else self._dygraph_clip)(params_grads)

    def _pir_clip(self, params_grads: Pairs) -> Pairs:
        return self._dygraph_clip(params_grads)

    def _dygraph_clip(self, params_grads: Pairs) -> Pairs:
        params_grads = [pair for pair in params_grads if pair[1] is not None]
        chosen = [getattr(p, "need_clip", True) for p, _ in params_grads]
        grads = [pair[1] for pair, clips in zip(params_grads, chosen, strict=True) if clips]
        clipped = iter(self._clipped(grads) if grads else ())
        return [
            (p, next(clipped) if clips else grad)
            for (p, grad), clips in zip(params_grads, chosen, strict=True)
        ]

    def _clipped(self, grads: list[Tensor]) -> list[Tensor]:
        raise NotImplementedError(f"{type(self).__name__} must define _dygraph_clip")


def _within_norm(grads: list[Tensor], limit: float) -> list[Tensor]:
    """Scales them alike, so that the norm of all together is at most `limit`."""
    kind = dtype.float64 if any(grad.dtype is dtype.float64 for grad in grads) else dtype.float32
    wide = [converted(grad, dtype.float32) if grad.dtype in HALVES else grad for grad in grads]
    squares = ops.add_n([converted(ops.squared_l2_norm(grad), kind) for grad in wide])
    norm = ops.reshape(ops.sqrt(squares), [])
    factor = limit / ops.maximum(norm, like(limit, norm))
    return [
        converted(each * converted(factor, each.dtype), grad.dtype)
        for each, grad in zip(wide, grads, strict=True)
    ]


class ClipGradByValue(ClipGradBase):
    """Limits each element to [min, max]. `min` is -max by default."""

    def __init__(self, max: float, min: float | None = None) -> None:
        self.max, self.min = float(max), float(-max if min is None else min)

    def __str__(self) -> str:
        return f"Clip Gradient By Value, min = {self.min:f}, max={self.max:f}"

    def _clipped(self, grads: list[Tensor]) -> list[Tensor]:
        return [ops.clip(grad, self.min, self.max) for grad in grads]


class ClipGradByNorm(ClipGradBase):
    """Scales each gradient by itself, so that its L2 norm is at most `clip_norm`."""

    def __init__(self, clip_norm: float) -> None:
        self.clip_norm = float(clip_norm)

    def __str__(self) -> str:
        return f"Gradient Clip By Norm, clip_norm={self.clip_norm:f}"

    def _clipped(self, grads: list[Tensor]) -> list[Tensor]:
        return [_within_norm([grad], self.clip_norm)[0] for grad in grads]


class ClipGradByGlobalNorm(ClipGradBase):
    """Scales all gradients alike, so that their joint L2 norm is at most `clip_norm`.

    `auto_skip_clip` changes no result: gradients within the limit are multiplied by 1.
    """

    def __init__(
        self, clip_norm: float, group_name: str = "default_group", auto_skip_clip: bool = False
    ) -> None:
        self.clip_norm = float(clip_norm)
        self.group_name, self.auto_skip_clip = group_name, auto_skip_clip

    def __str__(self) -> str:
        return f"Gradient Clip By GlobalNorm, global_norm={self.clip_norm:f}"

    def _clipped(self, grads: list[Tensor]) -> list[Tensor]:
        return _within_norm(grads, self.clip_norm)


GradientClipBase = ClipGradBase
GradientClipByValue = ClipGradByValue
GradientClipByNorm = ClipGradByNorm
GradientClipByGlobalNorm = ClipGradByGlobalNorm

_unsupported.declare(
    __name__, "every gradient is dense", "get_tensor_from_selected_rows merge_selected_rows"
)
_unsupported.declare(
    __name__, "give the optimizer a grad_clip", "ErrorClipByValue set_gradient_clip"
)
_missing.explain_missing_names(__name__)
