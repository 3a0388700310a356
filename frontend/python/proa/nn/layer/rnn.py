"""Recurrent cells and layers."""

import math
import numbers
from typing import Any, ClassVar

import numpy as np

from proa._C import Tensor, dtype, ops
from proa.framework.dtypes import DTypeLike, to_dtype_or_default
from proa.nn import functional as F
from proa.nn._nested import leaves, mapped
from proa.nn._param_attr import ParamAttr, ParamAttrLike
from proa.nn.initializer import Constant, Uniform
from proa.nn.layer.container import LayerList
from proa.nn.layer.layers import Layer
from proa.tensor._arguments import converted, dim, like

__all__ = [
    "GRU", "LSTM", "RNN", "BiRNN", "GRUCell", "LSTMCell", "RNNCellBase", "SimpleRNN",
    "SimpleRNNCell",
]  # fmt: skip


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


def _where_rows(chosen: Tensor, first: Any, second: Any) -> Any:
    """Of two nests of states, the first for the samples that are chosen, and else the second."""

    def choose(a: Tensor, b: Tensor) -> Tensor:
        return ops.where(
            ops.reshape(chosen, [0] * chosen.ndim + [1] * (a.ndim - chosen.ndim)), a, b
        )

    return mapped(choose, first, second)


def rnn(
    cell: Layer,
    inputs: Any,
    initial_states: Any = None,
    sequence_length: Tensor | None = None,
    time_major: bool = False,
    is_reverse: bool = False,
    **kwargs: Any,
) -> tuple[Any, Any]:
    """Runs a cell along sequences, which may be a nest. Returns the outputs and the last states.
    Beyond its `sequence_length`, a sample keeps its state."""
    axis = 0 if time_major else 1
    count = leaves(inputs)[0].shape[axis]
    if count < 0:
        raise NotImplementedError("RNN needs a known number of steps; LSTM and GRU take any")
    if count == 0:
        raise ValueError("RNN needs at least one step")
    slices = mapped(lambda x: dict(enumerate(ops.unbind(x, axis=axis))).__getitem__, inputs)
    states, outputs = initial_states, []
    for time in reversed(range(count)) if is_reverse else range(count):
        out, following = cell(mapped(lambda at, time=time: at(time), slices), states, **kwargs)
        if sequence_length is not None:
            kept = mapped(lambda x: like(0, x), following) if states is None else states
            following = _where_rows(sequence_length > time, following, kept)
        outputs.append(out)
        states = following
    in_order = outputs[::-1] if is_reverse else outputs
    return mapped(lambda *steps: ops.stack(steps, axis=axis), *in_order), states


def birnn(
    cell_fw: Layer,
    cell_bw: Layer,
    inputs: Any,
    initial_states: Any = None,
    sequence_length: Tensor | None = None,
    time_major: bool = False,
    **kwargs: Any,
) -> tuple[Any, Any]:
    """`rnn` forward and backward, with the outputs side by side and the states as a pair."""
    first, second = (None, None) if initial_states is None else initial_states
    a, first = rnn(cell_fw, inputs, first, sequence_length, time_major, False, **kwargs)
    b, second = rnn(cell_bw, inputs, second, sequence_length, time_major, True, **kwargs)
    return mapped(lambda *both: ops.concat(both, -1), a, b), (first, second)


class RNN(Layer):
    """Runs any cell along a sequence, whose length must be known."""

    def __init__(self, cell: Layer, is_reverse: bool = False, time_major: bool = False) -> None:
        super().__init__()
        self.cell, self.is_reverse, self.time_major = cell, is_reverse, time_major

    def forward(
        self,
        inputs: Tensor,
        initial_states: Any = None,
        sequence_length: Tensor | None = None,
        **kwargs: Any,
    ) -> tuple[Tensor, Any]:
        order = self.time_major, self.is_reverse
        return rnn(self.cell, inputs, initial_states, sequence_length, *order, **kwargs)


class BiRNN(Layer):
    """Runs one cell forward along a sequence and another backward, and joins their outputs."""

    def __init__(self, cell_fw: Layer, cell_bw: Layer, time_major: bool = False) -> None:
        super().__init__()
        self.cell_fw, self.cell_bw, self.time_major = cell_fw, cell_bw, time_major

    def forward(
        self,
        inputs: Tensor,
        initial_states: Any = None,
        sequence_length: Tensor | None = None,
        **kwargs: Any,
    ) -> tuple[Tensor, Any]:
        cells = self.cell_fw, self.cell_bw
        return birnn(*cells, inputs, initial_states, sequence_length, self.time_major, **kwargs)


_CELLS: dict[str, tuple[type[_Cell], dict[str, Any]]] = {
    "GRU": (GRUCell, {}),
    "LSTM": (LSTMCell, {}),
    "RNN_RELU": (SimpleRNNCell, {"activation": "relu"}),
    "RNN_TANH": (SimpleRNNCell, {"activation": "tanh"}),
}


class RNNBase(LayerList):
    """Layers of the cells that `mode` names. As in Paddle, each weight has two keys, such as
    `weight_ih_l0` and `0.cell.weight_ih`."""

    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        weight_ih_attr: ParamAttrLike = None,
        weight_hh_attr: ParamAttrLike = None,
        bias_ih_attr: ParamAttrLike = None,
        bias_hh_attr: ParamAttrLike = None,
        proj_size: int = 0,
    ) -> None:
        super().__init__()
        if mode not in _CELLS:
            raise ValueError(f"mode must be one of {list(_CELLS)}, not {mode!r}")
        if direction not in ("forward", "bidirect", "bidirectional"):
            raise ValueError(f"direction must be forward or bidirect, not {direction!r}")
        self.input_size, self.hidden_size, self.num_layers = input_size, hidden_size, num_layers
        self.num_directions = 1 if direction == "forward" else 2
        self.mode, self.time_major, self.dropout = mode, time_major, dropout
        self.proj_size, self.state_components = proj_size, 1 + (mode == "LSTM")
        kind, options = _CELLS[mode]
        attrs: dict[str, Any] = {
            "weight_ih_attr": weight_ih_attr,
            "weight_hh_attr": weight_hh_attr,
            "bias_ih_attr": bias_ih_attr,
            "bias_hh_attr": bias_hh_attr,
        }
        options = options | attrs | ({"proj_size": proj_size} if proj_size else {})
        keys = []
        for layer in range(num_layers):
            size = (proj_size or hidden_size) * self.num_directions if layer else input_size
            cells = [kind(size, hidden_size, **options) for _ in range(self.num_directions)]
            self.append(
                BiRNN(cells[0], cells[1], time_major)
                if cells[1:]
                else RNN(cells[0], False, time_major)
            )
            for suffix in ("", "_reverse")[: len(cells)]:
                keys += [(name, f"{name[:-5]}_l{layer}{suffix}") for name in attrs]
        # Paddle deals the keys out in order, and has none for a projection. So with one, they name
        # other weights than they say; but its checkpoints have them so.
        for (name, key), parameter in zip(keys, self.parameters(), strict=False):
            if attrs[name] is not False or name.startswith("weight"):
                setattr(self, key, parameter)

    def extra_repr(self) -> str:
        defaults = {"num_layers": 1, "time_major": False, "dropout": 0, "proj_size": 0}
        changed = [f"{k}={vars(self)[k]}" for k, v in defaults.items() if vars(self)[k] != v]
        return ", ".join([str(self.input_size), str(self.hidden_size), *changed])

    def flatten_parameters(self) -> None:
        """There is nothing to do."""

    def _run_cells(
        self, x: Tensor, states: list[Tensor], cells: list[Layer], lengths: Tensor | None
    ) -> tuple[Tensor, list[Tensor]]:
        """Step by step, since the op `rnn` has no projection."""
        ends = []
        for first in range(0, len(cells), self.num_directions):
            outputs = []
            for i in range(first, first + self.num_directions):
                out, end = rnn(cells[i], x, tuple(s[i] for s in states), lengths, True, i > first)
                outputs.append(out)
                ends.append(end)
            x = ops.concat(outputs, -1)
        return x, [ops.stack(parts) for parts in zip(*ends, strict=True)]

    def _run(
        self, x: Tensor, states: list[Tensor], layers: list[Layer], lengths: Tensor | None
    ) -> tuple[Tensor, list[Tensor]]:
        cells = [cell for layer in layers for cell in layer.children()]
        if self.proj_size:
            return self._run_cells(x, states, cells, lengths)
        weights = [w for cell in cells for w in (cell.weight_ih, cell.weight_hh)]
        weights += [b for cell in cells for b in (cell.bias_ih, cell.bias_hh)]
        out, _, last, _ = ops.rnn.all(
            x,
            states,
            weights,
            lengths,
            # Paddle wants it in a saved model.
            ops.full(shape=[0], value=0, dtype=dtype.uint8)._beside(x),
            is_bidirec=self.num_directions == 2,
            input_size=cells[0].input_size,
            hidden_size=self.hidden_size,
            num_layers=len(layers),
            mode=self.mode,
            is_test=not self.training,
        )
        return out, last

    def forward(
        self, inputs: Tensor, initial_states: Any = None, sequence_length: Tensor | None = None
    ) -> tuple[Tensor, Any]:
        x = inputs if self.time_major else ops.transpose(inputs, perm=[1, 0, 2])
        if initial_states is None:
            rows = [self.num_layers * self.num_directions, dim(x, 1)]
            initial_states = [
                ops.full_with_tensor(0, [*rows, size], dtype=x.dtype)._beside(x)
                for size in (self.proj_size or self.hidden_size, self.hidden_size)[
                    : self.state_components
                ]
            ]
        states = [initial_states] if isinstance(initial_states, Tensor) else list(initial_states)
        lengths = None if sequence_length is None else converted(sequence_length, dtype.int32)
        if self.dropout and self.training:
            ends = []
            for i, layer in enumerate(self):
                own = [s[i * self.num_directions : (i + 1) * self.num_directions] for s in states]
                x, last = self._run(F.dropout(x, self.dropout) if i else x, own, [layer], lengths)
                ends.append(last)
            states = [ops.concat(parts, 0) for parts in zip(*ends, strict=True)]
        else:
            x, states = self._run(x, states, list(self), lengths)
        out = x if self.time_major else ops.transpose(x, perm=[1, 0, 2])
        return out, tuple(states) if self.mode == "LSTM" else states[0]


class LSTM(RNNBase):
    """Layers of LSTM cells, one way or both. It returns the outputs and the last (h, c). With a
    `proj_size`, h has that many features, and the number of steps must be known."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        weight_ih_attr: ParamAttrLike = None,
        weight_hh_attr: ParamAttrLike = None,
        bias_ih_attr: ParamAttrLike = None,
        bias_hh_attr: ParamAttrLike = None,
        proj_size: int = 0,
        name: str | None = None,
    ) -> None:
        settings = input_size, hidden_size, num_layers, direction, time_major, dropout
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__("LSTM", *settings, *attrs, proj_size)


class GRU(RNNBase):
    """Layers of GRU cells, one way or both. It returns the outputs and the last state."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        weight_ih_attr: ParamAttrLike = None,
        weight_hh_attr: ParamAttrLike = None,
        bias_ih_attr: ParamAttrLike = None,
        bias_hh_attr: ParamAttrLike = None,
        name: str | None = None,
    ) -> None:
        settings = input_size, hidden_size, num_layers, direction, time_major, dropout
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__("GRU", *settings, *attrs)


class SimpleRNN(RNNBase):
    """Layers of Elman cells, one way or both. It returns the outputs and the last state."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        activation: str = "tanh",
        weight_ih_attr: ParamAttrLike = None,
        weight_hh_attr: ParamAttrLike = None,
        bias_ih_attr: ParamAttrLike = None,
        bias_hh_attr: ParamAttrLike = None,
        name: str | None = None,
    ) -> None:
        if activation not in ("tanh", "relu"):
            raise ValueError(f"activation must be tanh or relu, not {activation!r}")
        settings = input_size, hidden_size, num_layers, direction, time_major, dropout
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__(f"RNN_{activation.upper()}", *settings, *attrs)
        self.activation = activation
