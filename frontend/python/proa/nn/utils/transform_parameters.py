"""All the elements of some parameters as one vector."""

import math
from collections.abc import Iterable

from proa._C import Tensor, ops
from proa.framework.grad_mode import no_grad
from proa.tensor._arguments import converted


def parameters_to_vector(parameters: Iterable[Tensor], name: str | None = None) -> Tensor:
    """A copy of their elements, in order. It is a new leaf that requires a gradient."""
    with no_grad():
        vector = ops.concat([ops.reshape(each, [-1]) for each in parameters], 0)
    vector.stop_gradient = False
    return vector


def vector_to_parameters(
    vec: Tensor, parameters: Iterable[Tensor], name: str | None = None
) -> None:
    """Overwrites the parameters, in order, with the first elements of `vec`."""
    if vec.ndim != 1:
        raise AssertionError(f"vector_to_parameters needs a vector, but the shape is {vec.shape}")
    sized = [(each, math.prod(each.shape)) for each in parameters]
    if (total := sum(size for _, size in sized)) > len(vec):
        raise ValueError(f"the parameters have {total} elements, but the vector has {len(vec)}")
    start = 0
    with no_grad():
        for parameter, size in sized:
            part = ops.reshape(vec[start : start + size], parameter.shape)
            parameter.set_value(converted(part, parameter.dtype))
            start += size
