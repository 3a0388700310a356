"""Measures of a classifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from proa import _missing
from proa._C import Tensor, dtype, ops
from proa.tensor._arguments import converted, dim

__all__ = ["Accuracy", "accuracy"]


def _hits(scores: Tensor, label: Tensor, k: int) -> Tensor:
    """1 where one of the k best classes, in order, is the label."""
    best = ops.topk.all(scores, k)[1]
    label = ops.unsqueeze(label, [-1]) if label.ndim < scores.ndim else label
    return ops.cast(best == converted(label, dtype.int64), dtype=dtype.float32)


def accuracy(input: Tensor, label: Tensor, k: int = 1, *, name: str | None = None) -> Tensor:
    """The share of samples whose label is among their k best scores, as a 0-D float32."""
    if input.ndim != 2:
        input = ops.reshape(input, [-1, dim(input, -1)])
    if label.ndim != 2 or label.shape[1] != 1:
        label = ops.reshape(label, [-1, 1])
    best, classes = ops.topk.all(input, k)
    return ops.accuracy(best, classes, converted(label, dtype.int64))


class Accuracy:
    """The share of right answers over many batches, for each k in `topk`."""

    def __init__(self, topk: Sequence[int] = (1,), name: str | None = None) -> None:
        self.topk, self._name = topk, name or "acc"
        self.reset()

    def reset(self) -> None:
        """Forgets the batches so far."""
        self._right, self._count = np.zeros(len(self.topk)), 0

    def name(self) -> list[str]:
        """A name for each k."""
        return [self._name] if max(self.topk) == 1 else [f"{self._name}_top{k}" for k in self.topk]

    def compute(self, pred: Tensor, label: Tensor) -> Tensor:
        """What `update` takes: 1 where one of the best classes, in order, is the label. A label is
        a class, or is one-hot."""
        is_one_hot = label.ndim == pred.ndim and label.shape[-1] != 1
        return _hits(pred, label.argmax(-1) if is_one_hot else label, max(self.topk))

    def _shares(self, right: Any, count: int) -> Any:
        shares = (right / max(count, 1)).tolist()
        return shares[0] if len(shares) == 1 else shares

    def update(self, correct: Any) -> Any:
        """Counts a batch, and gives its own accuracy: a number, or a list of one for each k."""
        hits = np.asarray(correct)
        right, count = np.array([hits[..., :k].sum() for k in self.topk]), hits[..., 0].size
        self._right, self._count = self._right + right, self._count + count
        return self._shares(right, count)

    def accumulate(self) -> Any:
        """The accuracy of all batches since `reset`, in the form that `update` gives."""
        return self._shares(self._right, self._count)


_missing.explain_missing_names(__name__)
