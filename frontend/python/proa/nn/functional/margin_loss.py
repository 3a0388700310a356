"""Losses that ask for a margin between scores, or between distances."""

from collections.abc import Callable
from typing import Any

from proa._C import Tensor, dtype, ops
from proa.nn.functional._checks import inexact
from proa.nn.functional.dense import pairwise_distance
from proa.nn.functional.loss import (
    _check_reduction,
    _check_same_shape,
    _reduced,
    softmax_with_cross_entropy,
)
from proa.tensor._arguments import check_rank, converted, dim, is_in_program, like
from proa.tensor.creation import arange

__all__ = [
    "class_center_sample", "cosine_embedding_loss", "hinge_embedding_loss", "margin_cross_entropy",
    "multi_label_margin_loss", "multi_label_soft_margin_loss", "multi_margin_loss", "npair_loss",
    "triplet_margin_loss", "triplet_margin_with_distance_loss",
]  # fmt: skip


_SIGNS = dtype.int32, dtype.int64, dtype.float32, dtype.float64


def _by_sign(label: Tensor, if_one: Tensor, if_minus_one: Tensor) -> Tensor:
    return ops.where(label == 1, if_one, ops.where(label == -1, if_minus_one, like(0, if_one)))


def hinge_embedding_loss(
    input: Tensor,
    label: Tensor,
    margin: float = 1.0,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """The distance `input` where the label is 1, and max(0, margin - input) where it is -1."""
    _check_reduction(reduction)
    losses = _by_sign(label, input, ops.relu(margin - input))
    # Paddle's zero is a vector of one element.
    return _reduced(losses if losses.ndim else ops.unsqueeze(losses, [0]), reduction)


def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    label: Tensor,
    margin: float = 0,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """Of the cosine c between two rows: 1 - c where the label is 1, and max(0, c - margin) where it
    is -1."""
    check_rank("cosine_embedding_loss", input1, 1, 2)
    check_rank("cosine_embedding_loss's label", label, 1)
    _check_same_shape("cosine_embedding_loss", input1, input2)
    if not input1.is_floating_point() or label.dtype not in _SIGNS:
        raise ValueError(f"cosine_embedding_loss cannot take {input1.dtype} with {label.dtype}")
    first, second = (ops.square(each).sum(-1) + 1e-11 for each in (input1, input2))
    cosine = (input1 * input2).sum(-1) / ops.sqrt(first * second)
    return _reduced(_by_sign(label, 1 - cosine, ops.relu(cosine - margin)), reduction)


def triplet_margin_with_distance_loss(
    input: Tensor,
    positive: Tensor,
    negative: Tensor,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """max(0, d(input, positive) - d(input, negative) + margin), by default for the Euclidean
    distance. With `swap`, d(positive, negative) counts instead of the second where it is less."""
    if margin < 0:
        raise ValueError(f"a triplet's margin must not be negative, but is {margin}")
    _check_same_shape("a triplet loss", input, positive)
    _check_same_shape("a triplet loss", input, negative)
    distance = pairwise_distance if distance_function is None else distance_function
    near, far = distance(input, positive), distance(input, negative)
    if swap:
        far = ops.minimum(far, distance(positive, negative))
    if distance_function is not None and not near._is_traced and ((near < 0) | (far < 0)).any():
        raise ValueError("distance_function must not give a negative distance")
    return _reduced(ops.relu(near - far + margin), reduction)


def triplet_margin_loss(
    input: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2.0,
    epsilon: float = 1e-6,
    swap: bool = False,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """triplet_margin_with_distance_loss, for `pairwise_distance` with that `p` and `epsilon`."""

    def distance(x: Tensor, y: Tensor) -> Tensor:
        return pairwise_distance(x, y, p, epsilon)

    return triplet_margin_with_distance_loss(
        input, positive, negative, distance, margin, swap, reduction
    )


def _check_rows(user: str, input: Tensor, other: Tensor, axis: int = 0) -> None:
    sizes = {input.shape[axis], *other.shape[:1]} - {-1}
    if input.ndim != 2 or not other.ndim or len(sizes) > 1:
        raise ValueError(f"{user}: shape {other.shape} does not suit scores of {input.shape}")


def _check_not_negative(user: str, label: Tensor) -> None:
    """An index would count from the end."""
    if not is_in_program(label) and (label < 0).any():
        raise ValueError(f"{user}: a label must not be negative")


def multi_margin_loss(
    input: Tensor,
    label: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """For each row of scores, the sum over the wrong classes of max(0, margin - the label's score +
    theirs) ** p, over the number of classes, and times the `weight` of the label."""
    _check_rows("multi_margin_loss", input, label)
    _check_not_negative("multi_margin_loss", label)
    column = ops.reshape(converted(label, dtype.int64), [dim(input, 0), 1])
    misses = ops.relu(margin - ops.take_along_axis(input, column, axis=1) + input)
    is_wrong = column != arange(dim(input, 1))._beside(input)
    losses = ops.mean(ops.where(is_wrong, misses**p, like(0, input)), [1])
    if weight is not None:
        _check_rows("multi_margin_loss", input, weight, 1)
        losses = losses * ops.gather_nd(weight, column)
    return _reduced(losses, reduction)


def multi_label_margin_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    """For each row of scores, the sum over all pairs of a right and a wrong class of max(0, 1 - the
    right score + the wrong one), over the number of classes. A row of `label` lists the right
    classes up to its first -1."""
    _check_rows("multi_label_margin_loss", input, label)
    check_rank("multi_label_margin_loss's label", label, 2)
    label, classes = converted(label, dtype.int64), dim(input, 1)
    if not is_in_program(label) and ((label < -1) | (label >= classes)).any():
        raise ValueError(f"multi_label_margin_loss: a label must be from -1 to under {classes}")
    listed = ops.cumsum(converted(label < 0, dtype.int64), 1) == 0
    rows, places = ops.unbind(ops.nonzero(listed), axis=1)
    right = ops.gather_nd(label, ops.stack([rows, places], axis=1))
    pairs = ops.stack([rows, right], axis=1)
    scores = ops.gather_nd(input, pairs)
    counts = ops.scatter_nd_add(ops.full_like(input, 0), pairs, ops.full_like(scores, 1))
    misses = ops.relu(1 - ops.unsqueeze(scores, [1]) + ops.gather(input, rows, 0))
    misses = ops.where(ops.gather(counts, rows, 0) == 0, misses, like(0, input))
    totals = ops.scatter_nd_add(ops.full_like(input, 0), ops.unsqueeze(rows, [1]), misses)
    return _reduced(ops.mean(totals, [1]), reduction)


def multi_label_soft_margin_loss(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """The binary cross entropy of each logit, times `weight`, averaged over the last axis."""
    _check_same_shape("multi_label_soft_margin_loss", input, label)
    label = converted(label, input.dtype)
    losses = (label - 1) * ops.logsigmoid(-input) - label * ops.logsigmoid(input)
    return _reduced(ops.mean(losses if weight is None else losses * weight, [-1]), reduction)


def npair_loss(anchor: Tensor, positive: Tensor, labels: Tensor, l2_reg: float = 0.002) -> Tensor:
    """The cross entropy of picking, for each anchor, the positives with its label by their inner
    products; plus `l2_reg` / 4 times the mean squared lengths of both."""
    inexact("npair_loss", anchor)
    inexact("npair_loss", positive)
    if not isinstance(labels, Tensor):
        raise TypeError(f"npair_loss: labels must be a Tensor, not {type(labels).__name__}")
    if 0 in (*anchor.shape, *positive.shape):
        raise ValueError(
            f"npair_loss: shapes {anchor.shape} and {positive.shape} must not be empty"
        )
    same = converted(ops.reshape(labels, [-1, 1]) == ops.reshape(labels, [-1]), anchor.dtype)
    scores = ops.matmul(anchor, positive, transpose_y=True)
    losses: Any = softmax_with_cross_entropy(scores, same / same.sum(1, keepdim=True), True)
    lengths = ops.mean(ops.square(anchor).sum(1) + ops.square(positive).sum(1), [])
    return ops.mean(losses, []) + lengths * (l2_reg / 4)


def _check_one_process(user: str, group: Any) -> None:
    if group is not None and group is not False and not hasattr(group, "is_member"):
        raise ValueError(f"{user}: group must be a Group, None or False, not {group!r}")
    if getattr(group, "nranks", 1) > 1:
        raise NotImplementedError(f"{user} cannot spread the classes over processes")


def margin_cross_entropy(
    logits: Tensor,
    label: Tensor,
    margin1: float = 1.0,
    margin2: float = 0.5,
    margin3: float = 0.0,
    scale: float = 64.0,
    group: Any = None,
    return_softmax: bool = False,
    reduction: str | None = "mean",
) -> Tensor | tuple[Tensor, Tensor]:
    """ArcFace's loss: the cross entropy of `scale` times the cosines in `logits`, of which that of
    the label becomes cos(margin1 * angle + margin2) - margin3. A `reduction` of None is "none"."""
    _check_one_process("margin_cross_entropy", group)
    _check_rows("margin_cross_entropy", logits, label)
    if label.ndim > 2 or logits.shape[1] == 0:
        raise ValueError(f"margin_cross_entropy cannot take {logits.shape} with {label.shape}")
    margins: dict[str, Any] = {"margin1": margin1, "margin2": margin2, "margin3": margin3}
    softmax, losses = ops.margin_cross_entropy.all(
        logits, label, return_softmax=return_softmax, scale=scale, **margins
    )
    loss = _reduced(losses, reduction or "none")
    return (loss, softmax) if return_softmax else loss


def class_center_sample(
    label: Tensor, num_classes: int, num_samples: int, group: Any = None
) -> tuple[Tensor, Tensor]:
    """The place of each label in a sample of the classes; and that sample, which has the labels'
    classes in order, and then random others until there are `num_samples`."""
    _check_one_process("class_center_sample", group)
    if num_samples > num_classes:
        raise ValueError(f"class_center_sample cannot take {num_samples} of {num_classes} classes")
    if label.ndim != 1 or label.shape == [0]:
        raise ValueError(f"class_center_sample needs a vector of labels, not shape {label.shape}")
    _check_not_negative("class_center_sample", label)
    present, places = label.unique(return_inverse=True)
    order = ops.randperm(n=num_classes, dtype=label.dtype)._beside(label)
    marks = ops.scatter(ops.full_like(order, 0), present, ops.full_like(present, 1))
    others = ops.masked_select(order, ops.gather(marks, order, 0) == 0)
    wanted = ops.cumsum(ops.full_like(others, 1), 0) + like(dim(present, 0), others) <= num_samples
    return converted(places, label.dtype), ops.concat([present, others[wanted]], 0)
