"""Negative log-likelihoods of counts, of measurements, and of one among very many classes."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from proa._C import Tensor, dtype, ops
from proa.nn.functional._checks import inexact, integers
from proa.nn.functional.dense import linear
from proa.nn.functional.loss import _check_same_shape, _reduced
from proa.tensor._arguments import converted, in_float32, is_in_program, like

__all__ = [
    "adaptive_log_softmax_with_loss",
    "gaussian_nll_loss",
    "hsigmoid_loss",
    "poisson_nll_loss",
]


@in_float32
def poisson_nll_loss(
    input: Tensor,
    label: Tensor,
    log_input: bool = True,
    full: bool = False,
    epsilon: float = 1e-8,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """rate - label * log(rate), where `input` is the rate, or its logarithm if `log_input`. `full`
    adds Stirling's estimate of log(label!) for labels above 1."""
    if epsilon <= 0:
        raise ValueError(f"poisson_nll_loss: epsilon must be positive, but is {epsilon}")
    _check_same_shape("poisson_nll_loss", input, label)
    rate, log_rate = (ops.exp(input), input) if log_input else (input, ops.log(input + epsilon))
    losses = rate - label * log_rate
    if full:
        count = ops.where(label > 1, label, like(1, label))
        stirling = count * ops.log(count) - count + 0.5 * ops.log(count * math.tau)
        losses = losses + ops.where(label > 1, stirling, like(0, stirling))
    return _reduced(losses, reduction)


def gaussian_nll_loss(
    input: Tensor,
    label: Tensor,
    variance: Tensor,
    full: bool = False,
    epsilon: float = 1e-6,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """(log(variance) + (input - label) ** 2 / variance) / 2, plus log(2 pi) / 2 if `full`.

    `variance` may lack the last axis, or have it with size 1. It counts as at least `epsilon`,
    and its gradient is that of the value that counts.
    """
    if not all(each.is_floating_point() for each in (input, label, variance)):
        raise ValueError("gaussian_nll_loss takes floats")
    if variance.ndim == input.ndim - 1:
        variance = ops.unsqueeze(variance, [-1])
    is_shared = input.ndim > 0 and variance.shape[-1:] == [1]
    _check_same_shape("gaussian_nll_loss", input[..., :1] if is_shared else input, variance)
    if not is_in_program(variance) and (variance < 0).any():
        raise ValueError("gaussian_nll_loss: a variance must not be negative")
    variance = variance + (epsilon - variance).clip(min=0).detach()
    losses = (ops.log(variance) + ops.square(input - label) / variance) * 0.5
    return _reduced(losses + math.log(math.tau) / 2 if full else losses, reduction)


def hsigmoid_loss(
    input: Tensor,
    label: Tensor,
    num_classes: int,
    weight: Tensor,
    bias: Tensor | None = None,
    path_table: Tensor | None = None,
    path_code: Tensor | None = None,
    is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The cross entropy of the turns on the way to each label through a binary tree, as [batch, 1].

    `weight` and `bias` have a row for each inner node. The tree is the complete one, unless
    `path_table` has each sample's nodes, padded with -1, and `path_code` its turns. The gradient is
    dense, whatever `is_sparse` says.
    """
    if num_classes < 2:
        raise ValueError(f"hsigmoid_loss: num_classes must be at least 2, but is {num_classes}")
    inputs = (
        inexact("hsigmoid_loss", input),
        integers("hsigmoid_loss", label),
        inexact("hsigmoid_loss", weight),
        bias,
        path_table,
        path_code,
    )
    return ops.hsigmoid_loss(*inputs, num_classes=num_classes, is_sparse=is_sparse)


def cluster_log_probs(input: Tensor, weights: Any) -> Tensor:
    """Within one cluster of rare classes, whose two matrices those are."""
    return ops.log_softmax(linear(linear(input, weights[0]), weights[1]))


def adaptive_log_softmax_with_loss(
    input: Tensor,
    label: Tensor,
    head_weight: Tensor,
    tail_weights: Any,
    cutoffs: Sequence[int],
    head_bias: Tensor | None = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The log-probability of each label, and minus their mean, by a softmax in two levels.

    The head chooses among the classes below `cutoffs[0]`, and the clusters that end at the other
    cutoffs. Each cluster has two matrices in `tail_weights`, which only its own samples go through.
    """
    if label.ndim > 1 or input.ndim != label.ndim + 1:
        raise ValueError(f"an adaptive softmax cannot take {input.shape} with {label.shape}")
    if label.ndim and len({input.shape[0], label.shape[0]} - {-1}) > 1:
        raise ValueError(f"there are {label.shape[0]} labels for {input.shape[0]} samples")
    if not is_in_program(label) and ((label < 0) | (label >= cutoffs[-1])).any():
        raise ValueError(f"a label must be from 0 to under {cutoffs[-1]}")
    rows = input if label.ndim else ops.unsqueeze(input, [0])
    classes = ops.reshape(converted(label, dtype.int64), [-1, 1])
    in_head, out = classes, ops.full_like(classes, 0, dtype=input.dtype)
    for i, (first, end) in enumerate(pairwise(cutoffs)):
        inside = (classes >= first) & (classes < end)
        members = ops.nonzero(inside[:, 0])
        log_probs = cluster_log_probs(ops.gather_nd(rows, members), tail_weights[i])
        picked = ops.take_along_axis(log_probs, ops.gather_nd(classes, members) - first, axis=1)
        out = ops.scatter_nd_add(out, members, picked)
        in_head = ops.where(inside, like(cutoffs[0] + i, classes), in_head)
    head = ops.log_softmax(linear(rows, head_weight, head_bias))
    out = ops.reshape(out + ops.take_along_axis(head, in_head, axis=1), [-1] * label.ndim)
    return out, -ops.mean(out, [])
