"""The distribution of one choice among several."""

from __future__ import annotations

from proa._C import Tensor, ops
from proa.distribution._parameters import (
    Parameter,
    SampleShape,
    expect,
    expectation,
    extended,
    tensors,
)
from proa.distribution.distribution import Distribution
from proa.tensor._arguments import dims, product
from proa.tensor.selection import take_along_axis


class Categorical(Distribution):
    """An index into the last axis of `logits`.

    As in Paddle, `sample`, `entropy` and `kl_divergence` take the softmax of `logits` for the
    probabilities, but `probs` and `log_prob` divide `logits` by their sum.
    """

    def __init__(self, logits: Parameter, name: str | None = None) -> None:
        self.name = name or "Categorical"
        [self.logits] = tensors(logits)
        if self.logits.ndim == 0:
            raise ValueError("logits must have an axis of categories")
        self.dtype = self.logits.dtype.name.lower()
        super().__init__(self.logits.shape[:-1])

    def sample(self, shape: SampleShape = ()) -> Tensor:
        sizes = extended(shape, self.logits)[:-1]
        count = product(sizes[: len(sizes) - len(self.batch_shape)])
        chances = ops.unsqueeze(ops.softmax(self.logits.detach()), [0])
        rows = ops.flatten(chances, start_axis=0, stop_axis=-2)
        drawn = ops.multinomial(rows, count, replacement=True)
        return ops.reshape(ops.transpose(drawn, perm=[1, 0]), sizes)

    def entropy(self) -> Tensor:
        logs = ops.log_softmax(self.logits)
        return -expectation(logs, logs, -1)

    def kl_divergence(self, other: Categorical) -> Tensor:
        """As in Paddle, the axis of the categories stays, with size 1."""
        logs = ops.log_softmax(self.logits)
        gaps = logs - ops.log_softmax(expect(other, Categorical, "other").logits)
        return ops.unsqueeze(expectation(logs, gaps, -1), [-1])

    def prob(self, value: Tensor) -> Tensor:
        """Of the indices along value's last axis. One vector of them serves the whole batch."""
        shares = self.logits / self.logits.sum(-1, keepdim=True)
        if shares.ndim == 1:
            return ops.reshape(ops.gather(shares, value.reshape([-1]), 0), dims(value))
        if value.ndim == 1:
            return ops.gather(shares, value, shares.ndim - 1)
        return take_along_axis(shares, value, -1)

    def log_prob(self, value: Tensor) -> Tensor:
        return ops.log(self.prob(value))
