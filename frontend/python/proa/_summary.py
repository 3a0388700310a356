"""A table of a network's layers, with their shapes and parameters."""

import collections
import contextlib
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from proa._C import Tensor, Untraced
from proa.framework.dtypes import DTypeLike, to_numpy_dtype
from proa.framework.grad_mode import no_grad
from proa.jit import _static_function
from proa.nn.layer.container import LayerList, Sequential
from proa.nn.layer.layers import Layer
from proa.static._input_spec import InputSpec, declared_dims
from proa.static._structure import leaves
from proa.tensor.random import rand

_HEADINGS = ("Layer (type)", "Input Shape", "Output Shape", "Param #")


def _is_shape(size: Any) -> bool:
    is_list = isinstance(size, list | tuple)
    return not (is_list and any(isinstance(part, list | tuple | InputSpec) for part in size))


def _example(size: Any, dtypes: Any) -> Any:
    """A tensor for a shape, or a list of them for several."""
    is_listed = isinstance(dtypes, list | tuple)
    if not _is_shape(size):
        if is_listed and len(dtypes) != len(size):
            raise ValueError(f"summary: there are {len(size)} inputs, but {len(dtypes)} dtypes")
        return [_example(part, dtypes[i] if is_listed else dtypes) for i, part in enumerate(size)]
    kind = dtypes[0] if is_listed else dtypes
    if isinstance(size, InputSpec):
        size, kind = size.shape, size.dtype if kind is None else kind
    shape = declared_dims([size] if isinstance(size, int) else size)
    if shape.count(-1) > 1 or 0 in shape:
        raise ValueError(f"summary: dims must be positive, but for one batch size: {list(shape)}")
    example: Tensor = rand([abs(n) for n in shape]).astype("float32" if kind is None else kind)
    return example


def _shapes(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_shapes(part) for part in value]
    return value.shape if isinstance(value, Tensor) else []


def _count(tensors: Iterable[Tensor]) -> int:
    return sum(math.prod(tensor.shape) for tensor in tensors)


def _megabytes(value: Any) -> float:
    tensors = (leaf for leaf in leaves(value) if isinstance(leaf, Tensor))
    return sum(_count([x]) * to_numpy_dtype(x.dtype).itemsize for x in tensors) / 2**20


@contextlib.contextmanager
def evaluating(net: Layer) -> Iterator[None]:
    """Puts `net` in eval mode for a while, and makes sure that its hooks are called."""
    with contextlib.ExitStack() as undo:
        for layer in net.sublayers(include_self=True):
            undo.callback(setattr, layer, "training", layer.training)
        # A program that was traced earlier would not call the hooks.
        undo.callback(setattr, _static_function, "enabled", _static_function.enabled)
        _static_function.enabled = False
        net.eval()
        yield


def _observe(net: Layer, inputs: Sequence[Any]) -> tuple[list[tuple[str, ...]], float]:
    """A row for each layer that a forward pass calls, and the size of their outputs."""
    rows: dict[int, tuple[str, ...]] = {}
    seen: collections.Counter[str] = collections.Counter()
    sizes = []

    def note(layer: Layer, given: Any, returned: Any) -> None:
        sizes.append(_megabytes(returned))
        if id(layer) not in rows:
            kind, own = type(layer).__name__, _count(layer.parameters(False))
            seen[kind] += 1
            shapes = str(_shapes(given)), str(_shapes(returned))
            rows[id(layer)] = (f"{kind}-{seen[kind]}", *shapes, f"{own:,}")

    with evaluating(net), contextlib.ExitStack() as undo:
        for layer in net.sublayers(include_self=True):
            only_holds_others = layer is net or isinstance(layer, Sequential | LayerList)
            if not (only_holds_others and layer.sublayers()) or layer.parameters(False):
                undo.callback(layer.register_forward_post_hook(note).remove)
        net(*inputs)
    return list(rows.values()), sum(sizes)


def _table(rows: list[tuple[str, ...]], footers: list[list[str]]) -> str:
    widths = [max(map(len, column)) + 4 for column in zip(_HEADINGS, *rows, strict=True)]
    heading, *body = ("".join(map(str.center, row, widths)).rstrip() for row in (_HEADINGS, *rows))
    thin, thick = "-" * sum(widths), "=" * sum(widths)
    lines = [thin, heading, thick, *body, thick]
    for footer in footers:
        lines += [*footer, thin]
    return "\n".join(lines)


def summary(
    net: Layer,
    input_size: Any = None,
    dtypes: DTypeLike | Sequence[DTypeLike] | None = None,
    input: Any = None,
) -> dict[str, int]:
    """Runs `net` once in eval mode, prints the table, and returns the counts of parameters.

    `input` is its one argument. Without that, `input_size` has a shape or an InputSpec for each
    argument, in which None stands for a batch of 1. Every parameter is counted, and only once.
    """
    if input is None and input_size is None:
        raise ValueError("summary needs an input_size or an input")
    with Untraced(), no_grad():
        if input is not None:
            inputs = [input]
        else:
            made = _example(input_size, dtypes)
            inputs = [made] if _is_shape(input_size) else made
        rows, outputs = _observe(net, inputs)
    parameters = net.parameters()
    total, trainable = _count(parameters), _count(p for p in parameters if p.trainable)
    counts = {
        "Total params": total,
        "Trainable params": trainable,
        "Non-trainable params": total - trainable,
    }
    sizes = {
        "Input size": _megabytes(inputs),
        "Forward/backward pass size": 2 * outputs,
        "Params size": _megabytes(parameters),
    }
    sizes["Estimated Total Size"] = sum(sizes.values())
    footers = [
        [f"{label}: {count:,}" for label, count in counts.items()],
        [f"{label} (MB): {size:.2f}" for label, size in sizes.items()],
    ]
    print(_table(rows, footers))
    return {"total_params": total, "trainable_params": trainable}
