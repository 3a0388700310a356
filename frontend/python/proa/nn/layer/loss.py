"""Loss layers."""

from proa._C import Tensor
from proa.nn import functional as F
from proa.nn.functional.loss import _check_reduction
from proa.nn.layer._function import FunctionLayer
from proa.nn.layer.large_softmax import AdaptiveLogSoftmaxWithLoss, HSigmoidLoss
from proa.nn.layer.layers import BuiltinLayer

__all__ = [
    "AdaptiveLogSoftmaxWithLoss", "BCELoss", "BCEWithLogitsLoss", "CTCLoss", "CosineEmbeddingLoss",
    "CrossEntropyLoss", "GaussianNLLLoss", "HSigmoidLoss", "HingeEmbeddingLoss", "KLDivLoss",
    "L1Loss", "MSELoss", "MarginRankingLoss", "MultiLabelMarginLoss", "MultiLabelSoftMarginLoss",
    "MultiMarginLoss", "NLLLoss", "PoissonNLLLoss", "RNNTLoss", "SmoothL1Loss", "SoftMarginLoss",
    "TripletMarginLoss", "TripletMarginWithDistanceLoss",
]  # fmt: skip


class _Loss(FunctionLayer):
    def _check(self) -> None:
        if self.reduction != "batchmean" or not isinstance(self, KLDivLoss):
            _check_reduction(self.reduction)


# fmt: off
class BCELoss(_Loss, of=F.binary_cross_entropy, inputs=2): ...
class BCEWithLogitsLoss(_Loss, of=F.binary_cross_entropy_with_logits, inputs=2): ...
class CrossEntropyLoss(_Loss, of=F.cross_entropy, inputs=2): ...
class KLDivLoss(_Loss, of=F.kl_div, inputs=2): ...
class L1Loss(_Loss, of=F.l1_loss, inputs=2): ...
class MSELoss(_Loss, of=F.mse_loss, inputs=2): ...
class NLLLoss(_Loss, of=F.nll_loss, inputs=2, private=True): ...
class SmoothL1Loss(_Loss, of=F.smooth_l1_loss, inputs=2): ...
class SoftMarginLoss(_Loss, of=F.soft_margin_loss, inputs=2): ...
class MarginRankingLoss(_Loss, of=F.margin_ranking_loss, inputs=3): ...
class GaussianNLLLoss(_Loss, of=F.gaussian_nll_loss, inputs=3): ...
class HingeEmbeddingLoss(_Loss, of=F.hinge_embedding_loss, inputs=2): ...
class MultiLabelMarginLoss(_Loss, of=F.multi_label_margin_loss, inputs=2): ...
class MultiLabelSoftMarginLoss(_Loss, of=F.multi_label_soft_margin_loss, inputs=2): ...
class MultiMarginLoss(_Loss, of=F.multi_margin_loss, inputs=2): ...
class PoissonNLLLoss(_Loss, of=F.poisson_nll_loss, inputs=2, private=True): ...
class RNNTLoss(_Loss, of=F.rnnt_loss, inputs=4): ...
class TripletMarginLoss(_Loss, of=F.triplet_margin_loss, inputs=3): ...
# fmt: on


class CosineEmbeddingLoss(_Loss, of=F.cosine_embedding_loss, inputs=3):
    def _check(self) -> None:
        super()._check()
        if not -1 <= self.margin <= 1:
            raise ValueError(f"the margin of a cosine must be from -1 to 1, but is {self.margin}")


class TripletMarginWithDistanceLoss(_Loss, of=F.triplet_margin_with_distance_loss, inputs=3): ...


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
