"""Recurrent cells and layers."""

import math
from typing import Any, ClassVar

from proa._C import Tensor, dtype, ops
from proa.nn import functional as F
from proa.nn._param_attr import ParamAttrLike
from proa.nn.initializer import Uniform
from proa.nn.layer.container import LayerList
from proa.nn.layer.layers import Layer
from proa.tensor._arguments import converted, dim

__all__ = ["GRU", "LSTM", "RNN", "BiRNN", "GRUCell", "LSTMCell", "SimpleRNN", "SimpleRNNCell"]


class _Cell(Layer):
    _gates: ClassVar[int]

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
        self.input_size, self.hidden_size = input_size, hidden_size
        rows, first = (
            self._gates * hidden_size,
            Uniform(-1 / math.sqrt(hidden_size), 1 / math.sqrt(hidden_size)),
        )
        self.weight_ih = self.create_parameter(
            [rows, input_size], weight_ih_attr, None, False, first
        )
        self.weight_hh = self.create_parameter(
            [rows, hidden_size], weight_hh_attr, None, False, first
        )
        self.bias_ih = self.create_parameter([rows], bias_ih_attr, None, True, first)
        self.bias_hh = self.create_parameter([rows], bias_hh_attr, None, True, first)

    def _zeros(self, inputs: Tensor) -> Tensor:
        return ops.full_with_tensor(
            0, [dim(inputs, 0), self.hidden_size], dtype=inputs.dtype
        )._beside(inputs)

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
        a, b = self._products(inputs, self._zeros(inputs) if states is None else states)
        h = getattr(F, self.activation)(a + b)
        return h, h


class LSTMCell(_Cell):
    """One step of a long short-term memory. It returns h and the state (h, c)."""

    _gates = 4

    def forward(self, inputs: Tensor, states: Any = None) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        h, c = (self._zeros(inputs),) * 2 if states is None else states
        a, b = self._products(inputs, h)
        admit, keep, candidate, show = ops.split_with_num(a + b, -1, num=4)
        c = ops.sigmoid(keep) * c + ops.sigmoid(admit) * ops.tanh(candidate)
        h = ops.sigmoid(show) * ops.tanh(c)
        return h, (h, c)


class GRUCell(_Cell):
    """One step of a gated recurrent unit. It returns the new state twice, as output and state."""

    _gates = 3

    def forward(self, inputs: Tensor, states: Tensor | None = None) -> tuple[Tensor, Tensor]:
        h = self._zeros(inputs) if states is None else states
        a, b = (ops.split_with_num(each, -1, num=3) for each in self._products(inputs, h))
        candidate = ops.tanh(a[2] + ops.sigmoid(a[0] + b[0]) * b[2])
        h = candidate + (h - candidate) * ops.sigmoid(a[1] + b[1])
        return h, h


def _kept(active: Tensor, new: Any, old: Any) -> Any:
    if isinstance(new, Tensor):
        return ops.where(active, new, ops.full_like(new, 0) if old is None else old)
    return tuple(_kept(active, part, old and old[i]) for i, part in enumerate(new))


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
        axis = 0 if self.time_major else 1
        steps, states = list(enumerate(ops.unbind(inputs, axis=axis))), initial_states
        outputs = {}
        for time, x in reversed(steps) if self.is_reverse else steps:
            outputs[time], following = self.cell(x, states, **kwargs)
            if sequence_length is not None:
                following = _kept(ops.unsqueeze(sequence_length > time, [1]), following, states)
            states = following
        return ops.stack([outputs[time] for time, _ in steps], axis=axis), states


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
        first, second = initial_states or (None, None)
        a, first = RNN(self.cell_fw, False, self.time_major)(
            inputs, first, sequence_length, **kwargs
        )
        b, second = RNN(self.cell_bw, True, self.time_major)(
            inputs, second, sequence_length, **kwargs
        )
        return ops.concat([a, b], -1), (first, second)


class _Stacked(LayerList):
    """As in Paddle, each weight has two keys, such as `weight_ih_l0` and `0.cell.weight_ih`."""

    _cell: ClassVar[type[_Cell]]
    mode: str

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
        *,
        name: str | None = None,
    ) -> None:
        super().__init__()
        if direction not in ("forward", "bidirect", "bidirectional"):
            raise ValueError(f"direction must be forward or bidirect, not {direction!r}")
        self.input_size, self.hidden_size, self.num_layers = input_size, hidden_size, num_layers
        self.num_directions = 1 if direction == "forward" else 2
        self.time_major, self.dropout = time_major, dropout
        attrs: dict[str, Any] = {
            "weight_ih_attr": weight_ih_attr,
            "weight_hh_attr": weight_hh_attr,
            "bias_ih_attr": bias_ih_attr,
            "bias_hh_attr": bias_hh_attr,
        }
        for layer in range(num_layers):
            size = hidden_size * self.num_directions if layer else input_size
            cells = [self._cell(size, hidden_size, **attrs) for _ in range(self.num_directions)]
            self.append(
                BiRNN(cells[0], cells[1], time_major)
                if cells[1:]
                else RNN(cells[0], False, time_major)
            )
            for cell, suffix in zip(cells, ("", "_reverse"), strict=False):
                for kind, parameter in cell.named_parameters():
                    setattr(self, f"{kind}_l{layer}{suffix}", parameter)

    def flatten_parameters(self) -> None:
        """There is nothing to do."""

    def _run(
        self, x: Tensor, states: list[Tensor], layers: list[Layer], lengths: Tensor | None
    ) -> tuple[Tensor, list[Tensor]]:
        cells = [cell for layer in layers for cell in layer.children()]
        zeros = ops.full(
            shape=[self._cell._gates * self.hidden_size], value=0, dtype=x.dtype
        )._beside(x)
        weights = [w for cell in cells for w in (cell.weight_ih, cell.weight_hh)]
        weights += [
            zeros if b is None else b for cell in cells for b in (cell.bias_ih, cell.bias_hh)
        ]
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
            shape = [self.num_layers * self.num_directions, dim(x, 1), self.hidden_size]
            initial_states = [ops.full_with_tensor(0, shape, dtype=x.dtype)._beside(x)] * (
                1 + (self.mode == "LSTM")
            )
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


class LSTM(_Stacked):
    """Layers of LSTM cells, one way or both. It returns the outputs and the last (h, c)."""

    _cell, mode = LSTMCell, "LSTM"


class GRU(_Stacked):
    """Layers of GRU cells, one way or both. It returns the outputs and the last state."""

    _cell, mode = GRUCell, "GRU"


class SimpleRNN(_Stacked):
    """Layers of Elman cells, one way or both. It returns the outputs and the last state."""

    _cell = SimpleRNNCell

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        activation: str = "tanh",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        if activation not in ("tanh", "relu"):
            raise ValueError(f"activation must be tanh or relu, not {activation!r}")
        super().__init__(
            input_size, hidden_size, num_layers, direction, time_major, dropout, *args, **kwargs
        )
        self.mode = f"RNN_{activation.upper()}"
