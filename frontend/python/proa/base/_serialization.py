"""`paddle.framework.io`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from proa._checkpoint import async_save, clear_async_save_task_queue
from proa._objects import load, save
from proa.base.core import DenseTensor
from proa.base.framework import EagerParamBase

__all__ = ["EagerParamBase", "async_save", "clear_async_save_task_queue", "load", "save"]


def _parse_every_object(
    obj: Any, condition_func: Callable[[Any], bool], convert_func: Callable[[Any], Any]
) -> Any:
    """Converts what meets the condition, inside dicts, lists and tuples."""

    def parsed(part: Any) -> Any:
        return _parse_every_object(part, condition_func, convert_func)

    if condition_func(obj):
        return convert_func(obj)
    if isinstance(obj, dict):
        return type(obj)({key: parsed(part) for key, part in obj.items()})
    return type(obj)(map(parsed, obj)) if type(obj) in (list, tuple) else obj


def _transformed_from_lodtensor(obj: object) -> bool:
    """A checkpoint holds a tensor as an array."""
    return isinstance(obj, np.ndarray)


def _to_LodTensor(ndarray: object) -> DenseTensor:
    if not isinstance(ndarray, np.ndarray):
        raise TypeError(f"a DenseTensor is made from an array, not a {type(ndarray).__name__}")
    tensor = DenseTensor()
    tensor.set(ndarray)
    return tensor
