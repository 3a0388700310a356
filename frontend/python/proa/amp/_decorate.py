"""Casts a model's parameters for level O2, and gives its optimizers master weights."""

import functools
from collections.abc import Iterator, MutableMapping
from typing import Any

from proa import nn
from proa._C import Tensor, Untraced, dtype, ops
from proa.amp.auto_cast import has_effect, in_static_mode
from proa.framework.dtypes import FLOATING, to_dtype

_BATCH_NORMS = (nn.BatchNorm, nn.BatchNorm1D, nn.BatchNorm2D, nn.BatchNorm3D, nn.SyncBatchNorm)
# Their parameters would do in bfloat16, which has the range of float32.
_OTHER_NORMS = (nn.LayerNorm, nn.InstanceNorm1D, nn.InstanceNorm2D, nn.InstanceNorm3D)


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, (list, tuple)) else [value]


def _layers_to_cast(models: list[nn.Layer], half: dtype, excluded: Any) -> Iterator[nn.Layer]:
    kinds: list[type] = [*_BATCH_NORMS, *(_OTHER_NORMS if half == dtype.float16 else ())]
    spared: set[int] = set()
    for each in _listed(excluded):
        if isinstance(each, nn.Layer):
            spared.update(map(id, each.sublayers(include_self=True)))
        elif isinstance(each, type) and issubclass(each, nn.Layer):
            kinds.append(each)
        else:
            raise TypeError(f"excluded_layers must be layers or their classes, not {each!r}")
    for model in models:
        for layer in model.sublayers(include_self=True):
            is_wanted = getattr(layer, "_cast_to_low_precision", True) and id(layer) not in spared
            if is_wanted and not isinstance(layer, tuple(kinds)):
                yield layer


def _cast(layers: list[nn.Layer], half: dtype) -> dict[int, Tensor]:
    """Returns what the float32 tensors held, by their ids."""
    originals = {}
    for layer in layers:
        with Untraced():
            for tensor in (*layer.parameters(False), *layer.buffers(False)):
                if tensor.dtype == dtype.float32:
                    originals[id(tensor)] = tensor.detach()
        layer._cast_own(half)
    return originals


def _save_as(saved: dtype, state: MutableMapping[str, Tensor]) -> None:
    for key, tensor in state.items():
        if tensor.dtype in FLOATING and tensor.dtype != saved:
            with Untraced():
                state[key] = ops.cast(tensor.detach(), dtype=saved)
            state[key].name = tensor.name


def decorate(
    models: Any,
    optimizers: Any = None,
    level: str = "O1",
    dtype: str = "float16",
    master_weight: bool | None = None,
    save_dtype: str | None = None,
    master_grad: bool = False,
    excluded_layers: Any = None,
) -> Any:
    """Under "O2", casts the parameters to `dtype` in place, but for those of the norms.

    The optimizers then update float32 copies, unless `master_weight` is False. Returns the models,
    and the optimizers too if there are any. "O1" needs no change, and on the CPU neither does "O2".
    """
    if level not in ("O1", "O2"):
        raise ValueError(f"level must be O1 or O2, not {level}")
    if dtype not in ("float16", "bfloat16"):
        raise ValueError(f"dtype must be float16 or bfloat16, not {dtype}")
    result = models if optimizers is None else (models, optimizers)
    if level == "O1" or not has_effect():
        return result
    if in_static_mode():
        raise NotImplementedError("amp.decorate cannot cast a Program's parameters: use level O1")
    if master_grad:
        raise NotImplementedError("master_grad: a gradient has the dtype of its parameter")
    if save_dtype not in (None, "float16", "bfloat16", "float32", "float64"):
        raise ValueError(f"save_dtype must be a floating dtype, not {save_dtype}")
    if not all(isinstance(each, nn.Layer) for each in _listed(models)):
        raise TypeError("models must be a Layer, or a list of them")
    if not all(hasattr(each, "_use_master_weights") for each in _listed(optimizers)):
        raise TypeError("optimizers must be an Optimizer, or a list of them")

    half = to_dtype(dtype)
    originals = _cast(list(_layers_to_cast(_listed(models), half, excluded_layers)), half)
    for optimizer in _listed(optimizers) if master_weight is not False else ():
        optimizer._use_master_weights(originals)
    if save_dtype:
        for model in _listed(models):
            for layer in model.sublayers(include_self=True):
                layer.register_state_dict_hook(functools.partial(_save_as, to_dtype(save_dtype)))
    return result
