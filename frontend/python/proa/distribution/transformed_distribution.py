"""The distribution of a function of a random variable."""

from __future__ import annotations

from collections.abc import Sequence

from proa._C import Tensor
from proa.distribution._composed import ChainTransform, stretch
from proa.distribution._parameters import SampleShape, expect, sum_last
from proa.distribution._transform import Transform, applied
from proa.distribution.distribution import Distribution
from proa.tensor._arguments import like


class TransformedDistribution(Distribution):
    """Draws from `base`, put through each of `transforms` in turn."""

    def __init__(self, base: Distribution, transforms: Sequence[Transform]) -> None:
        self._base = expect(base, Distribution, "base")
        self._transforms = transforms
        self._chain = ChainTransform(transforms)
        shape, needed = base.batch_shape + base.event_shape, self._chain._domain.event_rank
        if len(shape) < needed:
            raise ValueError(f"the transforms need {needed} axes, but base has shape {list(shape)}")
        result = self._chain.forward_shape(shape)
        cut = (
            len(result) - self._chain._codomain.event_rank - max(len(base.event_shape) - needed, 0)
        )
        super().__init__(result[:cut], result[cut:])

    def sample(self, shape: SampleShape = ()) -> Tensor:
        return self._chain.forward(self._base.sample(shape))

    def rsample(self, shape: SampleShape = ()) -> Tensor:
        return self._chain.forward(self._base.rsample(shape))

    def log_prob(self, value: Tensor) -> Tensor:
        stretched, rank = like(0, expect(value, Tensor, "value")), len(self.event_shape)
        for each in reversed(self._transforms):
            value = each.inverse(value)
            rank += each._domain.event_rank - each._codomain.event_rank
            stretched = stretched + stretch(each, value, rank)
        return sum_last(self._base.log_prob(value), rank - len(self._base.event_shape)) - stretched


applied.register(Distribution, lambda base, transform: TransformedDistribution(base, [transform]))
