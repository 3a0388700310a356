"""Tables of vectors."""

from typing import Any

from proa._C import Tensor, Untraced
from proa.framework.dtypes import DTypeLike
from proa.framework.grad_mode import no_grad
from proa.nn import functional as F
from proa.nn._param_attr import ParamAttrLike
from proa.nn.layer._description import described
from proa.nn.layer.layers import BuiltinLayer
from proa.tensor._arguments import aliased

__all__ = ["Embedding"]


class Embedding(BuiltinLayer):
    """Looks up a row of `weight` for each index. Row `padding_idx` is zero and is not trained."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        sparse: bool = False,
        scale_grad_by_freq: bool = False,
        weight_attr: ParamAttrLike = None,
        name: str | None = None,
        *,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: Any = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        """`_weight` is a table to use as it is, and `_freeze` keeps the table from training."""
        super().__init__()
        shape = [num_embeddings, embedding_dim]
        if min(shape) < 1:
            raise ValueError(f"an Embedding's sizes must be positive, but are {shape}")
        if padding_idx is not None and not -num_embeddings <= padding_idx < num_embeddings:
            raise ValueError(f"padding_idx {padding_idx} is out of range for {num_embeddings} rows")
        self._num_embeddings, self._embedding_dim = shape
        self._padding_idx, self._max_norm, self._norm_type = padding_idx, max_norm, norm_type
        self._sparse, self._scale_grad_by_freq, self._name = sparse, scale_grad_by_freq, name
        if _weight is None:
            self.weight = self.create_parameter(shape, weight_attr, dtype, device=device)
            self.weight.stop_gradient |= _freeze
        elif _weight.shape != shape:
            raise ValueError(f"_weight must have shape {shape}, not {_weight.shape}")
        else:
            _weight.stop_gradient = _freeze
            self.weight = _weight
        if padding_idx is not None:
            with Untraced(), no_grad():
                self.weight[padding_idx] = 0

    @property
    def padding_idx(self) -> int | None:
        return self._padding_idx

    @padding_idx.setter
    def padding_idx(self, index: int | None) -> None:
        self._padding_idx = index

    def extra_repr(self) -> str:
        settings = "@num_embeddings @embedding_dim padding_idx sparse scale_grad_by_freq"
        return described(self, settings, padding_idx=None, max_norm=None)

    @aliased
    def forward(self, x: Tensor) -> Tensor:
        return F.embedding(
            x,
            self.weight,
            self._padding_idx,
            self._max_norm,
            self._norm_type,
            self._sparse,
            self._scale_grad_by_freq,
        )
