"""Connectionist temporal classification."""

from proa._C import Tensor
from proa.nn.functional.ctc import ctc_loss
from proa.nn.layer.layers import BuiltinLayer

__all__ = ["CTCLoss"]


class CTCLoss(BuiltinLayer):
    def __init__(self, blank: int = 0, reduction: str = "mean") -> None:
        super().__init__()
        self.blank, self.reduction = blank, reduction

    def forward(
        self,
        log_probs: Tensor,
        labels: Tensor,
        input_lengths: Tensor,
        label_lengths: Tensor,
        norm_by_times: bool = False,
    ) -> Tensor:
        return ctc_loss(
            log_probs,
            labels,
            input_lengths,
            label_lengths,
            self.blank,
            self.reduction,
            norm_by_times,
        )
