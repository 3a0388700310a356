"""Output layers for very many classes, which score only some of them for each sample."""

from collections.abc import Sequence
from itertools import pairwise

from proa._C import Tensor, ops
from proa.nn import functional as F
from proa.nn._param_attr import ParamAttrLike
from proa.nn.functional.likelihood import cluster_log_probs
from proa.nn.layer.container import LayerList, ParameterList
from proa.nn.layer.layers import BuiltinLayer


class HSigmoidLoss(BuiltinLayer):
    """A binary tree of classifiers; see `functional.hsigmoid_loss`. If `is_custom`, each call gives
    the paths, and `num_classes` is the number of inner nodes."""

    def __init__(
        self,
        feature_size: int,
        num_classes: int,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        is_custom: bool = False,
        is_sparse: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__()
        if num_classes < 2 and not is_custom:
            raise ValueError(f"num_classes must be at least 2, but is {num_classes}")
        self._feature_size, self._num_classes = feature_size, num_classes
        self._is_custom, self._is_sparse = is_custom, is_sparse and is_custom
        nodes = num_classes if is_custom else num_classes - 1
        self.weight = self.create_parameter([nodes, feature_size], weight_attr)
        self.bias = self.create_parameter([nodes, 1], bias_attr, is_bias=True)

    def forward(
        self,
        input: Tensor,
        label: Tensor,
        path_table: Tensor | None = None,
        path_code: Tensor | None = None,
    ) -> Tensor:
        tree = self.weight, self.bias, path_table, path_code
        return F.hsigmoid_loss(input, label, self._num_classes, *tree, self._is_sparse)


class AdaptiveLogSoftmaxWithLoss(BuiltinLayer):
    """A softmax in two levels, for classes that are sorted from common to rare; see
    `functional.adaptive_log_softmax_with_loss`. Each cluster has `div_value` times fewer features
    than the one before."""

    def __init__(
        self,
        in_features: int,
        n_classes: int,
        cutoffs: Sequence[int],
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
        div_value: float = 4.0,
        head_bias: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__()
        bounds = [0, *cutoffs, n_classes]
        if len(bounds) < 3 or any(a >= b or b != int(b) for a, b in pairwise(bounds)):
            raise ValueError(f"cutoffs must be integers that rise from 1 to under {n_classes}")
        self.in_features, self.n_classes, self.div_value = in_features, n_classes, div_value
        self.cutoffs = [int(bound) for bound in bounds[1:]]
        self.shortlist_size, self.n_clusters = self.cutoffs[0], len(self.cutoffs) - 1
        self.head_size = self.shortlist_size + self.n_clusters
        self.head_weight = self.create_parameter([in_features, self.head_size], weight_attr)
        self.head_bias = self.create_parameter(
            [self.head_size], bias_attr if head_bias else False, is_bias=True
        )
        self.tail_weights = LayerList()
        for i, (first, end) in enumerate(pairwise(self.cutoffs), 1):
            width = int(in_features // div_value**i)
            shapes = [in_features, width], [width, end - first]
            self.tail_weights.append(
                ParameterList(self.create_parameter(shape, weight_attr) for shape in shapes)
            )

    def forward(self, input: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
        return F.adaptive_log_softmax_with_loss(
            input, label, self.head_weight, self.tail_weights, self.cutoffs, self.head_bias
        )

    def log_prob(self, input: Tensor) -> Tensor:
        """The log-probabilities of all the classes."""
        head = ops.log_softmax(F.linear(input, self.head_weight, self.head_bias))
        clusters = [
            cluster_log_probs(input, weights) + head[:, i : i + 1]
            for i, weights in enumerate(self.tail_weights, self.shortlist_size)
        ]
        return ops.concat([head[:, : self.shortlist_size], *clusters], 1)

    def predict(self, input: Tensor) -> Tensor:
        """The likeliest class of each sample."""
        return ops.argmax(self.log_prob(input), 1)
