"""Random tensors. A seed of 0 draws from the generator that `proa.seed` sets."""

from proa import _C
from proa._C import Tensor, ops
from proa.framework.dtypes import DTypeLike, to_dtype, to_dtype_or_default
from proa.tensor._arguments import (
    Operand,
    Shape,
    aliased,
    converted,
    dims,
    like,
    sizes,
    spread,
)

__all__ = [
    "bernoulli", "gaussian", "normal", "rand", "rand_like", "randint", "randint_like", "randn",
    "randn_like", "standard_normal", "uniform",
]  # fmt: skip

_PARTS = {_C.dtype.complex64: "float32", _C.dtype.complex128: "float64"}


@aliased
def uniform(
    shape: Shape,
    dtype: DTypeLike | None = None,
    min: Operand = -1.0,
    max: Operand = 1.0,
    seed: int = 0,
    name: str | None = None,
) -> Tensor:
    """Floats from min up to, but without, max."""
    return ops.uniform(sizes(shape), min, max, dtype=to_dtype_or_default(dtype), seed=seed)


@aliased
def rand(shape: Shape, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Floats spread evenly from 0 up to, but without, 1."""
    return uniform(shape, dtype, 0.0, 1.0)


@aliased
def rand_like(input: Tensor, name: str | None = None, *, dtype: DTypeLike | None = None) -> Tensor:
    """`rand` in the input's shape, and in its dtype unless one is given."""
    return rand(dims(input), dtype or input.dtype)._beside(input)


@aliased
def gaussian(
    shape: Shape,
    mean: float = 0.0,
    std: float = 1.0,
    seed: int = 0,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers from a normal distribution. The two parts of a complex one share the variance."""
    kind = to_dtype_or_default(dtype)
    if kind in _PARTS:  # The two parts share the variance.
        shape = sizes(shape)
        pairs = [*(ops.unbind(shape) if isinstance(shape, Tensor) else shape), 2]
        return ops.as_complex(gaussian(pairs, 0, std * 0.5**0.5, seed, _PARTS[kind])) + mean
    return ops.gaussian(sizes(shape), mean=mean, std=std, seed=seed, dtype=kind)


@spread(0)
@aliased
def randn(shape: Shape, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Numbers from the normal distribution with mean 0 and standard deviation 1."""
    return gaussian(shape, dtype=dtype)


standard_normal = randn


def randn_like(x: Tensor, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """`randn` in x's shape, and in its dtype unless one is given."""
    return gaussian(dims(x), dtype=x.dtype if dtype is None else dtype)._beside(x)


def normal(
    mean: Operand = 0.0, std: Operand = 1.0, shape: Shape | None = None, name: str | None = None
) -> Tensor:
    """A tensor for mean or std gives each element its own, and decides the shape."""
    if isinstance(mean, Tensor):
        if isinstance(std, Tensor):
            std = ops.reshape(like(std, mean), dims(mean))
        return (randn_like(mean) * std + mean).detach()
    if isinstance(std, Tensor):
        return (randn_like(std) * std + mean).detach()
    if shape is None:
        raise ValueError("normal needs a shape, unless mean or std is a tensor")
    return gaussian(shape, mean, std)


def randint(
    low: int = 0,
    high: int | None = None,
    shape: Shape = (1,),
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """Integers from low up to, but without, high; or from 0 up to low."""
    low, high = (0, low) if high is None else (low, high)
    kind = _C.dtype.int64 if dtype is None else to_dtype(dtype)
    return ops.randint(sizes(shape), low=low, high=high, dtype=kind)


def randint_like(
    x: Tensor,
    low: int = 0,
    high: int | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """`randint` in x's shape, and in its dtype unless one is given."""
    return converted(
        randint(low, high, dims(x))._beside(x), x.dtype if dtype is None else to_dtype(dtype)
    )


def bernoulli(x: Tensor, p: float | None = None, name: str | None = None) -> Tensor:
    """1 with the probability in x, or with p if that is given, and otherwise 0."""
    return ops.bernoulli(x if p is None else ops.full_like(x, p))
