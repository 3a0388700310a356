"""Recurrent layers, which run cells along sequences."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeAlias

from proa._C import Tensor, dtype, ops
from proa.nn import functional as F
from proa.nn._lazy_guard import LAZY_HOOK, require_initialized
from proa.nn._loops import looped
from proa.nn._nested import leaves, mapped
from proa.nn._param_attr import ParamAttrLike
from proa.nn.layer._description import described
from proa.nn.layer.container import LayerList
from proa.nn.layer.layers import Layer
from proa.nn.layer.rnn_cells import GRUCell, LSTMCell, RNNCellBase, SimpleRNNCell, _Cell
from proa.tensor._arguments import Size, converted, dim, dims, like
from proa.tensor.manipulation import moveaxis

__all__ = [
    "GRU", "LSTM", "RNN", "BiRNN", "GRUCell", "LSTMCell", "RNNCellBase", "SimpleRNN",
    "SimpleRNNCell",
]  # fmt: skip


def _where_rows(chosen: Tensor, first: Any, second: Any) -> Any:
    """Of two nests of states, the first for the samples that are chosen, and else the second."""

    def choose(a: Tensor, b: Tensor) -> Tensor:
        return ops.where(
            ops.reshape(chosen, [0] * chosen.ndim + [1] * (a.ndim - chosen.ndim)), a, b
        )

    return mapped(choose, first, second)


_Step: TypeAlias = Callable[[Size, Any, Any], tuple[Any, Any]]


def _run_unrolled(
    step: _Step, inputs: Any, states: Any, axis: int, is_reverse: bool
) -> tuple[Any, Any]:
    count = leaves(inputs)[0].shape[axis]
    if count == 0:
        raise ValueError("an RNN needs at least one step")
    order = -1 if is_reverse else 1
    slices = mapped(lambda x: iter(ops.unbind(x, axis=axis)[::order]), inputs)
    outputs = []
    for time in range(count)[::order]:
        out, states = step(time, mapped(next, slices), states)
        outputs.append(out)
    return mapped(lambda *each: ops.stack(each, axis=axis), *outputs[::order]), states


def _run_in_a_loop(
    step: _Step, inputs: Any, states: Any, axis: int, is_reverse: bool
) -> tuple[Any, Any]:
    """For a number of steps that is not known. The first comes before the loop, to give the forms
    of the outputs and the states."""
    steps = mapped(lambda x: moveaxis(x, axis, 0), inputs)
    count = ops.shape64(leaves(steps)[0])[0]

    def take(done: Tensor, states: Any) -> tuple[Tensor, Any, Any]:
        time = count - 1 - done if is_reverse else done
        return time, *step(time, mapped(lambda x: x[time], steps), states)

    def advance(loop: Any) -> Any:
        done, outputs, states = loop
        time, out, states = take(done, states)
        outputs = mapped(Tensor._copy, outputs)
        mapped(lambda rows, row: rows.__setitem__(time, row), outputs, out)
        return done + 1, outputs, states

    _, out, states = take(like(0, count), states)
    outputs = mapped(lambda row: ops.expand(ops.unsqueeze(row, [0]), [count, *dims(row)]), out)
    first = like(1, count), outputs, states
    _, outputs, states = looped(lambda loop: loop[0] < count, advance, first)
    return mapped(lambda rows: moveaxis(rows, 0, axis), outputs), states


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
    if sequence_length is not None and not isinstance(sequence_length, Tensor):
        raise TypeError(f"sequence_length must be a Tensor, not {type(sequence_length).__name__}")
    if not all(isinstance(each, Tensor) for each in leaves(inputs)):
        raise TypeError("the inputs of an RNN must be Tensors")
    axis = 0 if time_major else 1
    states = initial_states
    if states is None and isinstance(cell, RNNCellBase):
        # A cell that has no state_shape makes its own first states.
        with contextlib.suppress(NotImplementedError):
            states = cell.get_initial_states(inputs, batch_dim_idx=1 - axis)

    def step(time: Size, x: Any, states: Any) -> tuple[Any, Any]:
        out, following = cell(x, states, **kwargs)
        if sequence_length is None:
            return out, following
        kept = mapped(lambda each: like(0, each), following) if states is None else states
        return out, _where_rows(converted(sequence_length, dtype.int64) > time, following, kept)

    run = _run_in_a_loop if leaves(inputs)[0].shape[axis] < 0 else _run_unrolled
    return run(step, inputs, states, axis, is_reverse)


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
    """Runs any cell along a sequence."""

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
        # The cells are never called, so their own checks would not run.
        if any(parameter._init_func is not None for parameter in self.parameters()):
            self._forward_pre_hooks[LAZY_HOOK] = require_initialized, False

    def extra_repr(self) -> str:
        usual = {"num_layers": 1, "time_major": False, "dropout": 0.0, "proj_size": 0}
        return described(self, "@input_size @hidden_size", **usual)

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
    `proj_size`, h has that many features."""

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
