"""Losses over all the alignments of a label with a longer sequence."""

from proa._C import Tensor, ops
from proa.nn.functional.loss import _reduced
from proa.tensor._arguments import like

__all__ = ["ctc_loss", "rnnt_loss"]


def ctc_loss(
    log_probs: Tensor,
    labels: Tensor,
    input_lengths: Tensor,
    label_lengths: Tensor,
    blank: int = 0,
    reduction: str = "mean",
    norm_by_times: bool = False,
) -> Tensor:
    """Minus the log-probability of all the paths that spell each label, once repeats are merged and
    blanks dropped.

    `log_probs` is [steps, batch, classes], and goes through a softmax, so it may be logits. The
    mean is of each loss over the length of its label, or over 1 if that is empty. As in Paddle, a
    label too long for its steps has a loss of 0, and `norm_by_times` scales only the gradient.
    """
    column = ops.warpctc(
        log_probs, labels, input_lengths, label_lengths, blank=blank, norm_by_times=norm_by_times
    )
    losses = ops.squeeze(column, [1])
    if reduction == "mean":
        losses = losses / ops.maximum(like(label_lengths, losses), like(1, losses))
    return _reduced(losses, reduction)


def rnnt_loss(
    input: Tensor,
    label: Tensor,
    input_lengths: Tensor,
    label_lengths: Tensor,
    blank: int = 0,
    fastemit_lambda: float = 0.001,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """Minus the log-probability of all the paths of an RNN transducer that spell each label.

    `input` is [batch, steps, letters + 1, classes]. As in Paddle on the CPU it holds
    log-probabilities, and goes through no softmax. `fastemit_lambda` favours spelling early.
    """
    losses = ops.warprnnt(
        input, label, input_lengths, label_lengths, blank=blank, fastemit_lambda=fastemit_lambda
    )
    return _reduced(losses, reduction)
