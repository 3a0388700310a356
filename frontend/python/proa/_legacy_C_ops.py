"""Ops under Paddle 2's names, called as `op(x, y, "attribute", value, ...)`."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from proa import _C, _missing
from proa._op_table import OPS

# They choose among kernels, and never change a result.
_HINTS = frozenset({"use_cudnn", "use_mkldnn", "use_onednn", "force_cpu"})

_OP_NAMES = {entry.legacy: name for name, entry in OPS.items() if entry.legacy}
# Where the older op has another order: the place there of each of the present op's outputs.
_OUTPUT_PLACES = {"distribute_fpn_proposals": (0, 2, 1)}


def _run(
    legacy_name: str, tensors: Sequence[Any], given: Mapping[str, Any], targets: Sequence[Any] = ()
) -> list[Any]:
    """Every output, from the tensor inputs in order and the attributes by their legacy names."""
    name = _OP_NAMES[legacy_name]
    entry, rest, left = OPS[name], list(tensors), dict(given)
    inputs = [
        left.pop(each.legacy_attribute, None) if each.legacy_attribute
        else rest.pop(0) if rest else None
        for each in entry.inputs
    ]  # fmt: skip
    attributes = {ours: left.pop(key) for ours, key in entry.attributes.items() if key in left}
    if any(each is not None for each in rest):
        raise TypeError(f"_legacy_C_ops.{legacy_name} has {len(rest)} inputs too many")
    if unknown := sorted(left.keys() - _HINTS):
        raise NotImplementedError(f"_legacy_C_ops.{legacy_name} cannot honour {', '.join(unknown)}")
    op = getattr(_C.ops, name)
    if any(each is not None for each in targets):
        unwritten = [None] * (len(entry.outputs) - len(targets))
        return list(op.into([*targets, *unwritten], *inputs, **attributes))
    return list(op.all(*inputs, **attributes))


def _batch_norm(
    attributes: Mapping[str, Any],
    x: Any,
    scale: Any,
    bias: Any,
    mean: Any,
    variance: Any,
    momentum: Any = None,
    mean_out: Any = None,
    variance_out: Any = None,
) -> tuple[Any, ...]:
    """The older op is given the tensors that the running statistics are written into."""
    if momentum is not None:
        raise NotImplementedError("_legacy_C_ops.batch_norm takes the momentum as an attribute")
    targets = [None, mean_out, variance_out]
    return tuple(_run("batch_norm", [x, mean, variance, scale, bias], attributes, targets))


def _call(legacy_name: str, *arguments: Any) -> Any:
    count = next((i for i, each in enumerate(arguments) if isinstance(each, str)), len(arguments))
    pairs = arguments[count:]
    if len(pairs) % 2:
        raise TypeError(f"_legacy_C_ops.{legacy_name}: each attribute needs a name and a value")
    # An integer among the tensors is the length of an output list, which the op knows itself.
    tensors = [each for each in arguments[:count] if not isinstance(each, int)]
    attributes = dict(zip(pairs[::2], pairs[1::2], strict=True))
    if legacy_name == "batch_norm":
        return _batch_norm(attributes, *tensors)
    outputs = _run(legacy_name, tensors, attributes)
    if places := _OUTPUT_PLACES.get(legacy_name):
        outputs = [outputs[places.index(place)] for place in range(len(places))]
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in _OP_NAMES:
        raise _missing.missing_name(__name__, name)
    return functools.partial(_call, name)


def __dir__() -> list[str]:
    return sorted(_OP_NAMES)
