"""The normal distribution."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from proa._C import Tensor, ops
from proa.distribution._parameters import (
    Parameter,
    SampleShape,
    expect,
    normal_noise,
    observed,
    tensors,
)
from proa.distribution.distribution import Distribution
from proa.tensor._arguments import dims
from proa.tensor.creation import to_tensor


class Normal(Distribution):
    """Has the mean `loc` and the standard deviation `scale`. Around a complex `loc`, the two parts
    are independent, and share the variance."""

    def __init__(self, loc: Parameter | complex, scale: Parameter, name: str | None = None) -> None:
        self.name = name or "Normal"
        given: Any = loc
        self._complex_gaussian = (
            given.is_complex() if isinstance(given, Tensor) else bool(np.iscomplexobj(given))
        )
        if not self._complex_gaussian:
            self.loc, self.scale = tensors(given, scale)
        else:
            if not isinstance(given, Tensor):
                kind = given.dtype if isinstance(given, np.ndarray) else "complex64"
                given = to_tensor(np.asarray(given, kind))
            self.loc, self.scale = given, tensors(ops.real(given), scale)[1]
        self.dtype = self.loc.dtype.name.lower()
        # How many real numbers a draw has.
        self._parts = 2 if self._complex_gaussian else 1
        super().__init__((self.loc + self.scale).shape)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return ops.square(self.scale)

    def sample(self, shape: SampleShape = (), seed: int = 0) -> Tensor:
        """As in Paddle, the draws do pass a gradient to the parameters."""
        noise = normal_noise(shape, self.loc + self.scale, expect(seed, int, "seed"))
        return self.loc + self.scale * noise

    def rsample(self, shape: SampleShape = ()) -> Tensor:
        return self.sample(shape)

    def _squared_distance(self, value: Tensor) -> Tensor:
        z = (value - self.loc) / self.scale
        return z * ops.conj(z) if self._complex_gaussian else ops.square(z)

    def _log_width(self) -> Tensor:
        return ops.log(self.scale) + math.log(2 * math.pi / self._parts) / 2

    def log_prob(self, value: Tensor) -> Tensor:
        return (
            self._squared_distance(observed(value, self.loc)) / 2 + self._log_width()
        ) * -self._parts

    def entropy(self) -> Tensor:
        return ops.expand((self._log_width() + 0.5) * self._parts, dims(self.loc + self.scale))

    def kl_divergence(self, other: Normal) -> Tensor:
        if self._parts != expect(other, Normal, "other")._parts:
            raise ValueError("a real and a complex normal distribution have no divergence")
        ratio = ops.square(self.scale / other.scale)
        return (other._squared_distance(self.loc) + (ratio - 1 - ops.log(ratio))) * (
            self._parts / 2
        )
