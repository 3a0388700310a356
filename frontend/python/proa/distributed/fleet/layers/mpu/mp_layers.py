"""Layers whose weights a group would share out. One process has all of each.

So the arguments that say where to gather and to split, and whether to fuse, change nothing.
"""

from typing import Any

from proa import _unsupported
from proa._C import Tensor
from proa.distributed import collective
from proa.distributed.communication.group import Group, group_or_world
from proa.distributed.fleet.base import topology
from proa.distributed.parallel import SEVERAL_PROCESSES
from proa.nn import functional
from proa.nn._param_attr import ParamAttrLike
from proa.nn.initializer import Constant
from proa.nn.layer.layers import BuiltinLayer

__all__ = [
    "ColumnParallelLinear", "ParallelCrossEntropy", "RowParallelLinear", "VocabParallelEmbedding",
]  # fmt: skip


class _Shard(BuiltinLayer):
    def __init__(self, group: Group | None, name: str | None) -> None:
        super().__init__()
        if group is None and topology._HYBRID_PARALLEL_GROUP is not None:
            group = topology._HYBRID_PARALLEL_GROUP.get_model_parallel_group()
        self.model_parallel_group = group = group_or_world(group)
        self.world_size, self.rank, self.is_mp = group.nranks, group.rank, group.nranks > 1
        self._name = name


class VocabParallelEmbedding(_Shard):
    """An embedding that is shared out by rows."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        weight_attr: ParamAttrLike = None,
        mp_group: Group | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(mp_group, name)
        self.origin_num_embeddings = self.num_embeddings = num_embeddings
        self.vocab_start_index = 0
        self.weight = self.create_parameter([num_embeddings, embedding_dim], weight_attr)

    def forward(self, x: Tensor) -> Tensor:
        return functional.embedding(x, self.weight)


class _LinearShard(_Shard):
    def _make(self, shape: list[int], weight_attr: ParamAttrLike, has_bias: bool | None) -> None:
        self.weight = self.create_parameter(shape, weight_attr)
        bias_attr = Constant(0) if has_bias else False
        self.bias = self.create_parameter(shape[1:], bias_attr, is_bias=True)

    def forward(self, x: Tensor) -> Tensor:
        return functional.linear(x, self.weight, self.bias)


class ColumnParallelLinear(_LinearShard):
    """A linear layer that is shared out by outputs. It has no bias unless `has_bias`."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        weight_attr: ParamAttrLike = None,
        has_bias: bool | None = None,
        gather_output: bool = True,
        fuse_matmul_bias: bool = False,
        mp_group: Group | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(mp_group, name)
        self.gather_output, self.output_size_per_partition = gather_output, out_features
        self._make([in_features, out_features], weight_attr, has_bias)


class RowParallelLinear(_LinearShard):
    """A linear layer that is shared out by inputs."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        weight_attr: ParamAttrLike = None,
        has_bias: bool = True,
        input_is_parallel: bool = False,
        fuse_matmul_bias: bool = False,
        mp_group: Group | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(mp_group, name)
        self.in_features = self.input_size_per_partition = in_features
        self.out_features, self.input_is_parallel = out_features, input_is_parallel
        self._make([in_features, out_features], weight_attr, has_bias)


class ParallelCrossEntropy(_Shard):
    """Softmax and cross entropy, over classes that are shared out. It does not reduce."""

    def __init__(
        self, mp_group: Group | None = None, name: str | None = None, ignore_index: int = -100
    ) -> None:
        super().__init__(mp_group, name)
        self.ignore_index = ignore_index

    def forward(self, input: Tensor, label: Tensor) -> Any:
        return collective._c_softmax_with_cross_entropy(
            input, label, self.model_parallel_group, ignore_index=self.ignore_index
        )


_unsupported.declare(__name__, SEVERAL_PROCESSES, "InnerOverlapLinear MPScale")
