"""Measures of a classifier, as ops of a Program."""

from proa._C import Tensor, dtype, ops
from proa.static._variables import create_global_var
from proa.tensor._arguments import converted, stated_dim


def accuracy(
    input: Tensor,
    label: Tensor,
    k: int | Tensor = 1,
    correct: Tensor | None = None,
    total: Tensor | None = None,
) -> Tensor:
    """The share of rows whose label is among their k best scores. `correct` and `total` receive
    the two counts."""
    if not isinstance(input, Tensor) or not isinstance(label, Tensor):
        raise TypeError("accuracy takes tensors")
    scores, classes = ops.topk.all(input, k)
    share, *counts = ops.accuracy.all(
        scores, classes, converted(ops.reshape(label, [-1, 1]), dtype.int64)
    )
    for target, count in zip((correct, total), counts, strict=True):
        if target is not None:
            target._assign(ops.reshape(converted(count, target.dtype), target.shape))
    result: Tensor = share
    return result


def auc(
    input: Tensor,
    label: Tensor,
    curve: str = "ROC",
    num_thresholds: int = 2**12 - 1,
    topk: int = 1,
    slide_steps: int = 1,
    ins_tag_weight: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """The area under one batch's ROC curve, in float64, and how many positive and negative samples
    each threshold's bucket has. The last column of `input` is the chance of being positive.

    As in Paddle 3, nothing is kept between runs, so `slide_steps` and `topk` change nothing. A
    batch whose `ins_tag_weight` starts with 0 counts no sample.
    """
    if curve != "ROC":
        raise NotImplementedError(f"auc: the curve must be 'ROC', not {curve!r}")
    if not isinstance(input, Tensor) or not isinstance(label, Tensor):
        raise TypeError("auc takes tensors")
    buckets = converted(input.detach()[:, -1] * num_thresholds, dtype.int64)
    labels = ops.reshape(label, [-1])
    empty = ops.full(shape=[num_thresholds + 1], value=0, dtype=dtype.int64)
    counts = []
    for chosen in (labels > 0, labels == 0):
        if ins_tag_weight is not None:
            chosen = chosen & (ins_tag_weight.flatten()[0] != 0)
        counts.append(empty.scatter_nd_add(buckets.unsqueeze(-1), converted(chosen, dtype.int64)))
    positive, negative = (converted(each, dtype.float64) for each in counts)
    # Each negative sample is outranked by the positive ones above it, and by half of its equals.
    above = positive.sum() - positive.cumsum(0) + positive / 2
    pairs = (positive.sum() * negative.sum()).clip(min=1)
    return (negative * above).sum() / pairs, counts[0].unsqueeze(0), counts[1].unsqueeze(0)


def ctr_metric_bundle(
    input: Tensor, label: Tensor, ins_tag_weight: Tensor | None = None
) -> tuple[Tensor, ...]:
    """Variables that sum, over all runs: the squared error, the absolute error, the predictions,
    their sigmoids, the labels, and the samples. The first element of `ins_tag_weight` multiplies
    the fourth and the last."""
    if input.shape != label.shape:
        raise AssertionError(f"the input is {input.shape}, but the label is {label.shape}")
    x, y = converted(input.detach(), dtype.float32), converted(label.detach(), dtype.float32)
    weight = 1.0 if ins_tag_weight is None else ins_tag_weight.flatten()[0]
    rows = stated_dim(y, 0)
    samples = converted(rows, dtype.float32) if isinstance(rows, Tensor) else rows
    sums = (x - y).square().sum(), (x - y).abs().sum(), x.sum(), x.sigmoid().sum() * weight
    totals = []
    for batch in (*sums, y.sum(), samples * weight):
        totals.append(total := create_global_var([1], 0, dtype.float32, persistable=True))
        total._assign(total + batch)
    return tuple(totals)
