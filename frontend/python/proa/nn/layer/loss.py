"""Loss layers."""

from proa._C import Tensor
from proa.nn import functional as F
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
class CosineEmbeddingLoss(FunctionLayer, of=F.cosine_embedding_loss, inputs=3): ...
class GaussianNLLLoss(FunctionLayer, of=F.gaussian_nll_loss, inputs=3): ...
class HingeEmbeddingLoss(FunctionLayer, of=F.hinge_embedding_loss, inputs=2): ...
class MultiLabelMarginLoss(FunctionLayer, of=F.multi_label_margin_loss, inputs=2): ...
class MultiLabelSoftMarginLoss(FunctionLayer, of=F.multi_label_soft_margin_loss, inputs=2): ...
class MultiMarginLoss(FunctionLayer, of=F.multi_margin_loss, inputs=2): ...
class PoissonNLLLoss(FunctionLayer, of=F.poisson_nll_loss, inputs=2, private=True): ...
class RNNTLoss(FunctionLayer, of=F.rnnt_loss, inputs=4): ...
class TripletMarginLoss(FunctionLayer, of=F.triplet_margin_loss, inputs=3): ...
# fmt: on


class TripletMarginWithDistanceLoss(
    FunctionLayer, of=F.triplet_margin_with_distance_loss, inputs=3
): ...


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
