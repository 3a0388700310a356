"""How samples become a batch."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from proa._C import Tensor, ops


def default_collate_fn(batch: Sequence[Any]) -> Any:
    """Stacks each field of the samples."""
    first = batch[0]
    if isinstance(first, Tensor):
        return ops.stack(list(batch))
    if isinstance(first, (str, bytes)):
        return list(batch)
    if isinstance(first, (np.ndarray, np.generic, numbers.Number)):
        return np.stack(batch) if isinstance(first, np.ndarray) else np.array(batch)
    if isinstance(first, Mapping):
        return {key: default_collate_fn([sample[key] for sample in batch]) for key in first}
    if isinstance(first, Sequence):
        if any(len(sample) != len(first) for sample in batch):
            raise RuntimeError("the samples of a batch must have the same number of fields")
        return [default_collate_fn(field) for field in zip(*batch, strict=True)]
    raise TypeError(f"a sample cannot hold a {type(first).__name__}, unless collate_fn handles it")


def default_convert_fn(batch: Any) -> Any:
    """For a sample that is not batched: the same fields, in lists and dicts."""
    if isinstance(batch, Mapping):
        return {key: default_convert_fn(part) for key, part in batch.items()}
    is_nested = isinstance(batch, Sequence) and not isinstance(batch, (str, bytes))
    return [default_convert_fn(part) for part in batch] if is_nested else batch
