"""Loss layers."""

from proa._C import Tensor
from proa.nn import functional as F
from proa.nn.layer._function import FunctionLayer
from proa.nn.layer.layers import BuiltinLayer

__all__ = [
    "BCELoss", "BCEWithLogitsLoss", "CTCLoss", "CrossEntropyLoss", "KLDivLoss", "L1Loss", "MSELoss",
    "MarginRankingLoss", "NLLLoss", "SmoothL1Loss", "SoftMarginLoss",
]  # fmt: skip


# fmt: off
class BCELoss(FunctionLayer, of=F.binary_cross_entropy, inputs=2): ...
class BCEWithLogitsLoss(FunctionLayer, of=F.binary_cross_entropy_with_logits, inputs=2): ...
class CrossEntropyLoss(FunctionLayer, of=F.cross_entropy, inputs=2): ...
class KLDivLoss(FunctionLayer, of=F.kl_div, inputs=2): ...
class L1Loss(FunctionLayer, of=F.l1_loss, inputs=2): ...
class MSELoss(FunctionLayer, of=F.mse_loss, inputs=2): ...
class NLLLoss(FunctionLayer, of=F.nll_loss, inputs=2, private=True): ...
class SmoothL1Loss(FunctionLayer, of=F.smooth_l1_loss, inputs=2): ...
class SoftMarginLoss(FunctionLayer, of=F.soft_margin_loss, inputs=2): ...
class MarginRankingLoss(FunctionLayer, of=F.margin_ranking_loss, inputs=3): ...
# fmt: on


class CTCLoss(BuiltinLayer):
    """Connectionist temporal classification; see `functional.ctc_loss`."""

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
        return F.ctc_loss(
            log_probs,
            labels,
            input_lengths,
            label_lengths,
            self.blank,
            self.reduction,
            norm_by_times,
        )
