"""Measures of a classifier."""

import abc
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from proa._C import Tensor, dtype, ops
from proa.tensor._arguments import converted, dim
from proa.tensor.creation import assign


def _hits(scores: Tensor, label: Tensor, k: int) -> Tensor:
    """1 where one of the k best classes, in order, is the label."""
    best = ops.topk.all(scores, k)[1]
    label = ops.unsqueeze(label, [-1]) if label.ndim < scores.ndim else label
    return ops.cast(best == converted(label, dtype.int64), dtype=dtype.float32)


def accuracy(
    input: Tensor,
    label: Tensor,
    k: int = 1,
    correct: Tensor | None = None,
    total: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """The share of samples whose label is among their k best scores, as a 0-D float32. Their number
    is written to `correct`, and that of all samples to `total`."""
    if input.ndim != 2:
        input = ops.reshape(input, [-1, dim(input, -1)])
    if label.ndim != 2 or label.shape[1] != 1:
        label = ops.reshape(label, [-1, 1])
    best, classes = ops.topk.all(input, k)
    share, *counts = ops.accuracy.all(best, classes, converted(label, dtype.int64))
    for count, target in zip(counts, (correct, total), strict=True):
        if target is not None:
            assign(count, target)
    return cast(Tensor, share)


class Metric(abc.ABC):
    """A measure that is gathered over many batches.

    `Model` gives `compute` a batch's outputs and labels as Tensors, and `update` what that returns,
    as arrays.
    """

    def __init__(self) -> None:  # noqa: B027
        pass

    @abc.abstractmethod
    def reset(self) -> None:
        """Forgets the batches so far."""

    @abc.abstractmethod
    def update(self, *args: Any, **kwargs: Any) -> Any:
        """Counts a batch."""

    @abc.abstractmethod
    def accumulate(self) -> Any:
        """The measure of all batches since `reset`: a number, or a list of one for each name."""

    @abc.abstractmethod
    def name(self) -> Any:
        """A name, or a list of them."""

    def compute(self, *args: Any, **kwargs: Any) -> Any:
        """The part of the work that is done on Tensors."""
        return args


class Accuracy(Metric):
    """The share of right answers over many batches, for each k in `topk`."""

    def __init__(
        self, topk: Sequence[int] = (1,), name: str | None = None, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.topk, self.maxk, stem = topk, max(topk), name or "acc"
        self._name = [stem] if self.maxk == 1 else [f"{stem}_top{k}" for k in topk]
        self.reset()

    def reset(self) -> None:
        self.total, self.count = [0.0] * len(self.topk), [0] * len(self.topk)

    def name(self) -> list[str]:
        return self._name

    def compute(self, pred: Tensor, label: Tensor, *args: Any) -> Tensor:
        """What `update` takes: 1 where one of the best classes, in order, is the label. A label is
        a class, or is one-hot."""
        is_one_hot = label.ndim == pred.ndim and label.shape[-1] != 1
        classes = pred.shape[-1]
        k = min(self.maxk, classes) if isinstance(classes, int) and classes > 0 else self.maxk
        return _hits(pred, label.argmax(-1) if is_one_hot else label, k)

    def update(self, correct: Any, *args: Any) -> Any:
        """Counts a batch, and gives its own accuracy: a number, or a list of one for each k."""
        hits = np.asarray(correct)
        right, count = [float(hits[..., :k].sum()) for k in self.topk], hits[..., 0].size
        self.total = [old + new for old, new in zip(self.total, right, strict=True)]
        self.count = [old + count for old in self.count]
        return _shares(right, [count] * len(right))

    def accumulate(self) -> Any:
        return _shares(self.total, self.count)


def _shares(parts: Sequence[float], wholes: Sequence[float]) -> Any:
    shares = [part / whole if whole else 0.0 for part, whole in zip(parts, wholes, strict=True)]
    return shares[0] if len(shares) == 1 else shares


def _array(name: str, value: Any) -> NDArray[Any]:
    if not isinstance(value, Tensor | np.ndarray | np.generic):
        raise ValueError(f"{name} must be an array or a Tensor, not a {type(value).__name__}")
    return np.asarray(value)


def _paired(scores: NDArray[Any], labels: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    truths = _array("labels", labels).ravel()
    if scores.size != truths.size:
        raise ValueError(f"there are {scores.size} predictions, but {truths.size} labels")
    return scores.ravel(), truths


class Precision(Metric):
    """The share of true ones among the samples whose probability is 0.5 or more."""

    def __init__(self, name: str = "precision", *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._name = name
        self.reset()

    def reset(self) -> None:
        self.tp, self.fp = 0, 0

    def name(self) -> str:
        return self._name

    def update(self, preds: Any, labels: Any) -> None:
        scores, truths = _paired(_array("preds", preds), labels)
        chosen = truths[np.floor(scores + 0.5) == 1]
        self.tp += int(np.sum(chosen == 1))
        self.fp += int(np.sum(chosen != 1))

    def accumulate(self) -> Any:
        return _shares([self.tp], [self.tp + self.fp])


class Recall(Metric):
    """The share of the true samples whose probability is above 0.5."""

    def __init__(self, name: str = "recall", *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._name = name
        self.reset()

    def reset(self) -> None:
        self.tp, self.fn = 0, 0

    def name(self) -> str:
        return self._name

    def update(self, preds: Any, labels: Any) -> None:
        scores, truths = _paired(_array("preds", preds), labels)
        answers = np.rint(scores[truths == 1])
        self.tp += int(np.sum(answers == 1))
        self.fn += int(np.sum(answers != 1))

    def accumulate(self) -> Any:
        return _shares([self.tp], [self.tp + self.fn])


class Auc(Metric):
    """The area under the "ROC" or the "PR" curve of a binary classifier, whose probabilities are
    told apart at `num_thresholds` even steps."""

    def __init__(
        self,
        curve: str = "ROC",
        num_thresholds: int = 4095,
        name: str = "auc",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        if curve not in ("ROC", "PR"):
            raise ValueError(f'curve must be "ROC" or "PR", but is {curve!r}')
        self._curve, self._num_thresholds, self._name = curve, num_thresholds, name
        self.reset()

    def reset(self) -> None:
        self._stat_neg, self._stat_pos = np.zeros((2, self._num_thresholds + 1))

    def name(self) -> str:
        return self._name

    def update(self, preds: Any, labels: Any) -> None:
        """`preds` is [samples, 2], with the probability of the true class second."""
        scores, truths = _paired(_array("preds", preds)[:, 1], labels)
        if not np.all((scores >= 0) & (scores <= 1)):
            raise AssertionError("Auc takes probabilities, which are within [0, 1]")
        bins = (scores.astype(np.float64) * self._num_thresholds).astype(np.intp)
        np.add.at(self._stat_pos, bins[truths != 0], 1)
        np.add.at(self._stat_neg, bins[truths == 0], 1)

    @staticmethod
    def trapezoid_area(x1: Any, x2: Any, y1: Any, y2: Any) -> Any:
        return abs(x1 - x2) * (y1 + y2) / 2

    def accumulate(self) -> float:
        true, false = (np.cumsum([0, *bins[::-1]]) for bins in (self._stat_pos, self._stat_neg))
        if not (true[-1] and false[-1]):
            return 0.0
        x, y = false / false[-1], true / true[-1]
        if self._curve == "PR":
            x, y = y, np.divide(true, true + false, out=np.ones_like(y), where=true + false > 0)
        return float(self.trapezoid_area(x[1:], x[:-1], y[1:], y[:-1]).sum())
