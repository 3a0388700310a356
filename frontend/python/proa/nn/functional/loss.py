"""Loss functions. `reduction` is "mean", "sum" or "none"."""

from proa._C import Tensor, ops, promote
from proa.tensor._arguments import (
    converted,
    dim,
    in_float32,
    like,
    may_be_resized,
    position,
    widened,
)
from proa.tensor.creation import full, ones_like

__all__ = [
    "binary_cross_entropy", "binary_cross_entropy_with_logits", "cross_entropy", "dice_loss",
    "kl_div", "l1_loss", "margin_ranking_loss", "mse_loss", "nll_loss", "sigmoid_focal_loss",
    "smooth_l1_loss", "soft_margin_loss", "softmax_with_cross_entropy", "square_error_cost",
]  # fmt: skip


def _check_reduction(reduction: str) -> None:
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"reduction must be mean, sum or none, not {reduction!r}")


def _reduced(losses: Tensor, reduction: str) -> Tensor:
    _check_reduction(reduction)
    return (
        losses
        if reduction == "none"
        else (ops.mean if reduction == "mean" else ops.sum)(losses, [])
    )


def _check_same_shape(user: str, x: Tensor, y: Tensor) -> None:
    if x.ndim != y.ndim or any(
        a != b and min(a, b) >= 0 for a, b in zip(x.shape, y.shape, strict=True)
    ):
        raise ValueError(f"{user}: shapes {x.shape} and {y.shape} must be equal")


def _weighted_mean(losses: Tensor, weights: Tensor) -> Tensor:
    """0 if nothing has weight, but NaN if there are no losses, as any mean is."""
    total = ops.sum(weights, [])
    may_be_empty = min(losses.shape, default=1) < 1 or may_be_resized(losses)
    stand_in = ops.mean(ones_like(losses), []) if may_be_empty else like(1, total)
    return ops.sum(losses, []) / ops.where(total == 0, converted(stand_in, total.dtype), total)


def _class_weights(weight: Tensor, scores: Tensor, axis: int) -> Tensor:
    classes = scores.shape[axis]
    given = weight.shape[-1] if weight.ndim else 0
    if min(classes, given) < 0:  # Only a run can tell, and `stack` then insists on equal sizes.
        zeros = full([dim(scores, axis)], 0, weight.dtype)._beside(weight)
        return ops.sum(ops.stack([ops.reshape(weight, [-1]), zeros]), [0])
    if given != classes or weight.size != classes:
        raise ValueError(
            f"cross_entropy: weight must have one element for each of the {classes} classes, "
            f"but has shape {weight.shape}"
        )
    return weight


def softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    soft_label: bool = False,
    ignore_index: int = -100,
    numeric_stable_mode: bool = True,
    return_softmax: bool = False,
    axis: int = -1,
) -> Tensor | tuple[Tensor, Tensor]:
    """The unreduced cross entropy of softmax(logits) along `axis`, which stays with size 1; and
    that softmax too, if `return_softmax`."""
    label = ops.unsqueeze(label, [axis]) if label.ndim < logits.ndim else label
    softmax, loss = ops.cross_entropy_with_softmax.all(
        logits, label, soft_label=soft_label, ignore_index=ignore_index, axis=axis
    )
    return (loss, softmax) if return_softmax else loss


@in_float32
def cross_entropy(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    soft_label: bool = False,
    axis: int = -1,
    use_softmax: bool = True,
    label_smoothing: float = 0.0,
    name: str | None = None,
) -> Tensor:
    """The cross entropy of softmax(input) along `axis`, or of `input` itself without `use_softmax`.

    A label is a class, or a distribution if `soft_label`. The mean is over the weights of the
    labels that are not ignored; but as in Paddle, it is over all labels if there is no `weight` and
    `ignore_index` is negative. An unreduced loss has the class axis, with size 1, if the label has
    that axis or is smoothed.
    """
    if soft_label and ignore_index != -100:
        raise ValueError("cross_entropy: ignore_index has no meaning for soft labels")
    axis = position(axis, input.ndim)
    if weight is not None:
        weight = _class_weights(weight, input, axis)
    squeezed = label.ndim == input.ndim - 1
    if squeezed:
        label = ops.unsqueeze(label, [axis])
    if label.is_floating_point() and not soft_label:
        soft_label = label.shape[axis] != 1 or input.shape[axis] == 1
        label = label if soft_label else label.astype("int64")
    elif label_smoothing and not label.is_floating_point() and label.shape[axis] == 1:
        soft_label = False  # Smoothing takes classes, whatever `soft_label` says.
    weights = None
    by_weight = weight is not None or ignore_index >= 0
    if not soft_label and (by_weight or label_smoothing):
        kept = label != ignore_index
        weights = ops.cast(kept, dtype=input.dtype)
        if weight is not None or label_smoothing:
            classes = ops.where(kept, label, like(0, label))
        if weight is not None and not label_smoothing:
            weights = weights * ops.reshape(
                ops.gather(weight, ops.reshape(classes, [-1]), 0), ops.shape64(label)
            )
    if label_smoothing:
        if soft_label:
            rows = label.moveaxis(axis, -1)
        else:
            rows = ops.one_hot(ops.squeeze(classes, [axis]), dim(input, axis))
        rows = ops.label_smooth(converted(rows, input.dtype), epsilon=label_smoothing)
        label = rows.moveaxis(-1, axis)
    is_soft = soft_label or label_smoothing > 0
    if is_soft and weight is not None:
        spread = ops.reshape(weight, [-1 if i == axis else 1 for i in range(input.ndim)])
        mixed = ops.sum(label * spread, [axis], keepdim=True)
        weights = mixed if weights is None else weights * mixed
    losses: Tensor = ops.cross_entropy_with_softmax.all(
        input,
        converted(label, input.dtype) if is_soft else label,
        soft_label=is_soft,
        use_softmax=use_softmax,
        ignore_index=ignore_index,
        axis=axis,
    )[1]
    if weights is not None:
        if weight is not None or label_smoothing:
            losses = losses * weights
        if reduction == "mean" and by_weight:
            return _weighted_mean(losses, weights)
    if squeezed and not label_smoothing:
        losses = ops.squeeze(losses, [axis])
    return _reduced(losses, reduction)


def nll_loss(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """Minus the log-probability that `input` holds, along axis 1, for each label's class, times
    that class's weight. The mean is over the weights of the labels that are not ignored."""
    if label.ndim == input.ndim >= 2 and label.shape[1] == 1:
        label = ops.squeeze(label, [1])
    return ops.nll_loss(input, label, weight, ignore_index=ignore_index, reduction=reduction)


def square_error_cost(input: Tensor, label: Tensor) -> Tensor:
    """(input - label) ** 2, unreduced."""
    return ops.square(input - label)


@in_float32
def mse_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    """(input - label) ** 2, reduced by "mean", "sum" or "none"."""
    return _reduced(ops.square(input - label), reduction)


def l1_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    """|input - label|, reduced by "mean", "sum" or "none"."""
    return _reduced(ops.abs(input - label), reduction)


def smooth_l1_loss(
    input: Tensor,
    label: Tensor,
    reduction: str = "mean",
    delta: float = 1.0,
    is_huber: bool = True,
    name: str | None = None,
) -> Tensor:
    """Huber's loss of the error e: e * e / 2 where |e| <= delta, and delta * (|e| - delta / 2)
    elsewhere. Without `is_huber`, that divided by delta."""
    losses = ops.huber_loss(*widened(input, label), delta=delta)
    return _reduced(losses if is_huber else losses / delta, reduction)


def binary_cross_entropy(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """-label * log(input) - (1 - label) * log(1 - input), times `weight`. `input` must lie in [0,
    1], and the logarithms stop at -100."""
    losses = ops.bce_loss(input, label)
    return _reduced(losses if weight is None else losses * weight, reduction)


def binary_cross_entropy_with_logits(
    logit: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """binary_cross_entropy of sigmoid(logit), which stays exact for large logits.

    `pos_weight` broadcasts to the label, and multiplies the term for positive labels. As in Paddle,
    neither of those gets a gradient, and a label of -100 has no loss.
    """
    if pos_weight is not None:  # The op takes a weight for each label.
        label = converted(label, logit.dtype)
        pos_weight = label * (converted(pos_weight, logit.dtype) - 1) + 1
    losses = ops.sigmoid_cross_entropy_with_logits(logit, label, pos_weight)
    return _reduced(losses if weight is None else losses * weight, reduction)


@in_float32
def sigmoid_focal_loss(
    logit: Tensor,
    label: Tensor,
    normalizer: Tensor | None = None,
    alpha: float = 0.25,
    gamma: float = 2.0,
    reduction: str = "sum",
    name: str | None = None,
) -> Tensor:
    """binary_cross_entropy_with_logits, times the probability of the wrong answer to the power
    `gamma`, so that easy examples count for little.

    Positive labels have the weight `alpha`, and negative ones 1 - alpha. Each loss is divided by
    `normalizer`.
    """
    if normalizer is not None and normalizer.ndim > 1:
        raise ValueError(
            f"sigmoid_focal_loss: normalizer must have at most one dim, not {normalizer.shape}"
        )
    chance = ops.sigmoid(logit)
    missed = chance * (1 - label) + (1 - chance) * label
    losses = ops.sigmoid_cross_entropy_with_logits(logit, label) * missed**gamma
    losses = losses * (alpha * label + (1 - alpha) * (1 - label))
    return _reduced(losses if normalizer is None else losses / normalizer, reduction)


def kl_div(
    input: Tensor,
    label: Tensor,
    reduction: str = "mean",
    log_target: bool = False,
    name: str | None = None,
) -> Tensor:
    """label * (log(label) - input), where `input` holds logarithms, and so does `label` if
    `log_target`.

    The reduction may also be "batchmean", the sum over the size of the first axis. As in Paddle,
    `label` gets no gradient, which distillation relies on.
    """
    if input.dtype is not label.dtype:
        input, label = promote(input, label)
    return ops.kldiv_loss(input, label.detach(), reduction=reduction, log_target=log_target)


def margin_ranking_loss(
    input: Tensor,
    other: Tensor,
    label: Tensor,
    margin: float = 0.0,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """max(0, margin - label * (input - other)). A label is 1 where `input` should be the greater,
    and -1 where `other` should."""
    losses = ops.relu((other - input) * label + margin)
    # Paddle's margin is a vector of one element.
    return _reduced(ops.unsqueeze(losses, [0]) if margin and not losses.ndim else losses, reduction)


def soft_margin_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    """log(1 + exp(-label * input)), for labels of 1 and -1."""
    _check_same_shape("soft_margin_loss", input, label)
    return _reduced(-ops.logsigmoid(converted(label, input.dtype) * input), reduction)


def dice_loss(
    input: Tensor, label: Tensor, epsilon: float = 1e-5, name: str | None = None
) -> Tensor:
    """1 minus Dice's overlap of each sample's probabilities with its labels, averaged. The classes
    lie along the last axis, on which `label` has size 1."""
    if input.ndim < 2 or label.is_floating_point():
        raise ValueError(f"dice_loss cannot take shape {input.shape} with {label.dtype} labels")
    _check_same_shape("dice_loss", input[..., :1], label)
    truth = converted(ops.one_hot(ops.squeeze(label, [-1]), dim(input, -1)), input.dtype)
    axes = list(range(1, input.ndim))
    overlap = ops.sum(input * truth, axes) / (ops.sum(input + truth, axes) + epsilon)
    return ops.mean(1 - overlap * 2, [])
