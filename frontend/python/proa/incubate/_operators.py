"""Functions that Paddle has as single kernels."""

from proa._C import Tensor, ops
from proa.tensor.creation import ones_like


def softmax_mask_fuse(x: Tensor, mask: Tensor, name: str | None = None) -> Tensor:
    """The softmax of `x + mask` along the last axis."""
    return (x + mask).softmax(-1)


def softmax_mask_fuse_upper_triangle(x: Tensor) -> Tensor:
    """The softmax along the last axis of what is on and below the diagonal, with zeros above."""
    is_unseen = ops.triu(ones_like(x, "bool"), diagonal=1)
    return x.masked_fill(is_unseen, float("-inf")).softmax(-1)


def identity_loss(x: Tensor, reduction: str | int = "none") -> Tensor:
    """`x`, reduced by "sum" (or 0), "mean" (1) or "none" (2)."""
    kind = reduction.lower() if isinstance(reduction, str) else reduction
    if kind not in ("sum", "mean", "none", 0, 1, 2):
        raise ValueError(f"identity_loss: reduction must be sum, mean or none, not {reduction!r}")
    return x.sum() if kind in ("sum", 0) else x.mean() if kind in ("mean", 1) else x.clone()
