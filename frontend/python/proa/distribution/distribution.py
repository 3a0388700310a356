"""What all distributions have."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from proa._C import Tensor, ops
from proa.distribution._parameters import SampleShape, broadcast
from proa.framework.grad_mode import no_grad


class Distribution:
    """A batch of distributions. A sample has the shape asked for, then `batch_shape`, and then
    `event_shape`, which is that of one draw."""

    def __init__(self, batch_shape: Sequence[int] = (), event_shape: Sequence[int] = ()) -> None:
        self._batch_shape = tuple(batch_shape)
        self._event_shape = tuple(event_shape)

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return self._batch_shape

    @property
    def event_shape(self) -> tuple[int, ...]:
        return self._event_shape

    @property
    def mean(self) -> Tensor:
        raise self._lacks("mean")

    @property
    def variance(self) -> Tensor:
        raise self._lacks("variance")

    @property
    def stddev(self) -> Tensor:
        return ops.sqrt(self.variance)

    def sample(self, shape: SampleShape = ()) -> Tensor:
        """Draws that pass no gradient to the parameters."""
        with no_grad():
            drawn = self.rsample(shape)
        return drawn.detach()

    def rsample(self, shape: SampleShape = ()) -> Tensor:
        """Draws as a function of the parameters and of noise, so that they have a gradient."""
        raise self._lacks("rsample")

    def entropy(self) -> Tensor:
        raise self._lacks("entropy")

    def kl_divergence(self, other: Any) -> Tensor:
        """The Kullback-Leibler divergence of this from another of its kind."""
        raise self._lacks("kl_divergence")

    def log_prob(self, value: Tensor) -> Tensor:
        """The logarithm of the density, or of the probability of a discrete value."""
        raise self._lacks("log_prob")

    def prob(self, value: Tensor) -> Tensor:
        return ops.exp(self.log_prob(value))

    def _probs(self, value: Tensor) -> Tensor:
        """As `prob`. In some distributions this name is a parameter's instead."""
        return self.prob(value)

    probs: Any = _probs

    def _lacks(self, name: str) -> NotImplementedError:
        return NotImplementedError(f"{type(self).__name__} has no {name}")

    # Subclasses that were written for Paddle call the following.

    def _extend_shape(self, sample_shape: Sequence[int]) -> tuple[int, ...]:
        return (*sample_shape, *self._batch_shape, *self._event_shape)

    def _validate_args(self, *args: object) -> bool:
        """Whether they are tensors. Either all must be, or none."""
        found = {isinstance(each, Tensor) for each in args}
        if len(found) > 1:
            raise ValueError("either all parameters must be tensors, or none")
        return True in found

    def _to_tensor(self, *args: object) -> tuple[Tensor, ...]:
        return tuple(broadcast(*args))

    def _probs_to_logits(self, probs: Tensor, is_binary: bool = False) -> Tensor:
        return ops.logit(probs) if is_binary else ops.log(probs)

    def _logits_to_probs(self, logits: Tensor, is_binary: bool = False) -> Tensor:
        return ops.sigmoid(logits) if is_binary else ops.softmax(logits)
