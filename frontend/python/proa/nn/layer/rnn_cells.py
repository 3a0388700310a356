"""Recurrent cells: one step of a recurrent network."""

import math
import numbers
from typing import Any, ClassVar

import numpy as np

from proa._C import Tensor, ops
from proa.framework.dtypes import DTypeLike, to_dtype_or_default
from proa.nn import functional as F
from proa.nn._nested import leaves, mapped
from proa.nn._param_attr import ParamAttr, ParamAttrLike
from proa.nn.initializer import Constant, Uniform
from proa.nn.layer.layers import Layer
from proa.tensor._arguments import dim


def _as_leaves(shapes: Any) -> Any:
    """Wraps each shape in a nest of them, which would otherwise be taken for a nest itself."""
    if isinstance(shapes, dict):
        return {key: _as_leaves(each) for key, each in shapes.items()}
    if all(isinstance(each, numbers.Integral) for each in shapes):
        return np.array(shapes, np.int64)
    return type(shapes)(_as_leaves(each) for each in shapes)


class RNNCellBase(Layer):
    """One step of a recurrent network: `forward(inputs, states)` gives (outputs, new states)."""

    @property
    def state_shape(self) -> Any:
        """The shape of a state without its batch, or a nest of such shapes."""
        raise NotImplementedError(f"{type(self).__name__} does not define state_shape")

    @property
    def state_dtype(self) -> Any:
        """The dtype of the states, or a nest with one for each. None is the default dtype."""
        return None

    def get_initial_states(
        self,
        batch_ref: Any,
        shape: Any = None,
        dtype: Any = None,
        init_value: float = 0.0,
        batch_dim_idx: int = 0,
    ) -> Any:
        """States full of `init_value`, for the batch that `batch_ref` has on that axis."""
        like_this = leaves(batch_ref)[0]
        shapes = _as_leaves(self.state_shape if shape is None else shape)
        kinds = self.state_dtype if dtype is None else dtype
        if len(leaves(kinds)) == 1:
            (only,) = leaves(kinds)
            kinds = mapped(lambda _: only, shapes)

        def filled(sizes: Any, kind: DTypeLike | None) -> Tensor:
            inner = sizes.tolist()
            whole = [dim(like_this, batch_dim_idx), *(inner[1:] if inner[:1] == [-1] else inner)]
            state = ops.full_with_tensor(init_value, whole, dtype=to_dtype_or_default(kind))
            return state._beside(like_this)

        return mapped(filled, shapes, kinds)


class _Cell(RNNCellBase):
    _gates: ClassVar[int]
    proj_size = 0

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: ParamAttrLike = None,
        weight_hh_attr: ParamAttrLike = None,
        bias_ih_attr: ParamAttrLike = None,
        bias_hh_attr: ParamAttrLike = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        if hidden_size < 1:
            raise ValueError(f"hidden_size must be positive, but is {hidden_size}")
        self._dtype = to_dtype_or_default(None).name
        self.input_size, self.hidden_size = input_size, hidden_size
        rows = self._gates * hidden_size
        self.weight_ih = self._weights([rows, input_size], weight_ih_attr)
        self.weight_hh = self._weights([rows, self.proj_size or hidden_size], weight_hh_attr)
        self.bias_ih = self._weights([rows], bias_ih_attr)
        self.bias_hh = self._weights([rows], bias_hh_attr)

    def _weights(self, shape: list[int], attr: ParamAttrLike) -> Any:
        """As in Paddle, what is switched off is still there: a matrix of ones, or a bias of 0."""
        is_bias, limit = len(shape) == 1, 1 / math.sqrt(self.hidden_size)
        if attr is False:
            attr = ParamAttr(initializer=Constant(0 if is_bias else 1), trainable=False)
        return self.create_parameter(shape, attr, None, is_bias, Uniform(-limit, limit))

    @property
    def state_shape(self) -> Any:
        return (self.hidden_size,)

    @property
    def state_dtype(self) -> Any:
        return self.weight_hh.dtype

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}"

    def _products(self, x: Tensor, h: Tensor) -> tuple[Tensor, Tensor]:
        return F.linear(x, self.weight_ih.T, self.bias_ih), F.linear(
            h, self.weight_hh.T, self.bias_hh
        )


class SimpleRNNCell(_Cell):
    """One step of an Elman network. It returns the new state twice, as output and state."""

    _gates = 1

    def __init__(
        self, input_size: int, hidden_size: int, activation: str = "tanh", *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(input_size, hidden_size, *args, **kwargs)
        if activation not in ("tanh", "relu"):
            raise ValueError(f"activation must be tanh or relu, not {activation!r}")
        self.activation = activation

    def forward(self, inputs: Tensor, states: Tensor | None = None) -> tuple[Tensor, Tensor]:
        a, b = self._products(inputs, self.get_initial_states(inputs) if states is None else states)
        h = getattr(F, self.activation)(a + b)
        return h, h


class LSTMCell(_Cell):
    """One step of a long short-term memory. It returns h and the state (h, c). With a
    `proj_size`, the matrix `weight_ho` narrows h to that many features."""

    _gates = 4

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: ParamAttrLike = None,
        weight_hh_attr: ParamAttrLike = None,
        bias_ih_attr: ParamAttrLike = None,
        bias_hh_attr: ParamAttrLike = None,
        proj_size: int = 0,
        name: str | None = None,
    ) -> None:
        if not 0 <= proj_size < max(hidden_size, 1):
            raise ValueError(f"proj_size must be from 0 to under {hidden_size}, not {proj_size}")
        self.proj_size = proj_size
        super().__init__(
            input_size, hidden_size, weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        )
        if proj_size:
            self.weight_ho = self._weights([hidden_size, proj_size], weight_hh_attr)

    @property
    def state_shape(self) -> Any:
        return (self.proj_size or self.hidden_size,), (self.hidden_size,)

    def forward(self, inputs: Tensor, states: Any = None) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        h, c = self.get_initial_states(inputs) if states is None else states
        a, b = self._products(inputs, h)
        admit, keep, candidate, show = ops.split_with_num(a + b, -1, num=4)
        c = ops.sigmoid(keep) * c + ops.sigmoid(admit) * ops.tanh(candidate)
        h = ops.sigmoid(show) * ops.tanh(c)
        if self.proj_size:
            h = ops.matmul(h, self.weight_ho)
        return h, (h, c)


class GRUCell(_Cell):
    """One step of a gated recurrent unit. It returns the new state twice, as output and state."""

    _gates = 3

    def forward(self, inputs: Tensor, states: Tensor | None = None) -> tuple[Tensor, Tensor]:
        h = self.get_initial_states(inputs) if states is None else states
        a, b = (ops.split_with_num(each, -1, num=3) for each in self._products(inputs, h))
        candidate = ops.tanh(a[2] + ops.sigmoid(a[0] + b[0]) * b[2])
        h = candidate + (h - candidate) * ops.sigmoid(a[1] + b[1])
        return h, h
