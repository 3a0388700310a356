"""Random tensors. A seed of 0 draws from the generator that `proa.seed` sets."""

from proa import _C
from proa._C import Tensor, ops
from proa.framework.dtypes import DTypeLike, to_dtype, to_dtype_or_default
from proa.tensor._arguments import (
    Operand,
    Shape,
    aliased,
    check_rank,
    converted,
    dim,
    dims,
    like,
    plain,
    sizes,
    spread,
)

__all__ = [
    "bernoulli", "binomial", "gaussian", "log_normal", "normal", "rand", "rand_like", "randint",
    "randint_like", "randn", "randn_like", "standard_normal", "top_p_sampling", "uniform",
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
    mean: complex = 0.0,
    std: float = 1.0,
    seed: int = 0,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers from a normal distribution. The two parts of a complex one share the variance."""
    kind = to_dtype_or_default(
        "complex64" if dtype is None and isinstance(mean, complex) else dtype
    )
    if isinstance(mean, complex) and kind not in _PARTS:
        raise TypeError(f"a complex mean does not fit in {kind.name}")
    if kind in _PARTS:
        shape = sizes(shape)
        pairs = [*(ops.unbind(shape) if isinstance(shape, Tensor) else shape), 2]
        return ops.as_complex(gaussian(pairs, 0, std * 0.5**0.5, seed, _PARTS[kind])) + mean
    return ops.gaussian(sizes(shape), mean=mean.real, std=std, seed=seed, dtype=kind)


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
    mean: Tensor | complex = 0.0,
    std: Operand = 1.0,
    shape: Shape | None = None,
    name: str | None = None,
) -> Tensor:
    """A tensor for mean or std gives each element its own, and decides the shape."""
    for each in (mean, std):
        if (
            each.is_integer()
            if isinstance(each, Tensor)
            else not isinstance(plain(each), int | float | complex)
        ):
            raise TypeError(f"normal needs numbers, or tensors of floats, but got {each!r}")
    if isinstance(mean, Tensor):
        if isinstance(std, Tensor):
            std = ops.reshape(like(std, mean), dims(mean))
        return (randn_like(mean) * std + mean).detach()
    if isinstance(std, Tensor):
        noise = randn_like(std, "complex64" if isinstance(mean, complex) else None)
        return (noise * std + mean).detach()
    if shape is None:
        raise ValueError("normal needs a shape, unless mean or std is a tensor")
    return gaussian(shape, mean, std)


def log_normal(
    mean: Operand = 1.0, std: Operand = 2.0, shape: Shape | None = None, name: str | None = None
) -> Tensor:
    """Numbers whose logarithms are `normal`."""
    return ops.exp(normal(mean, std, shape))


def binomial(count: Tensor, prob: Tensor, name: str | None = None) -> Tensor:
    """The int64 number of successes in `count` trials of probability `prob`. The two broadcast."""
    # Only float64 holds every count.
    pair = [converted(each, _C.dtype.float64) for each in (count, prob)]
    return ops.binomial(*ops.broadcast_tensors(pair))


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


def top_p_sampling(
    x: Tensor,
    ps: Tensor,
    threshold: Tensor | None = None,
    topp_seed: Tensor | None = None,
    seed: int = -1,
    k: int = 0,
    mode: str = "truncated",
    return_top: bool = False,
    name: str | None = None,
) -> tuple[Tensor, ...]:
    """From each row of probabilities, draws among the likeliest that add up to that row's `ps`.

    Gives the probabilities and the indices that were drawn, as columns, and with `return_top` the
    k likeliest too. In mode "truncated" the last candidate counts only as far as `ps` reaches. No
    candidate but the first may be under `threshold`. `topp_seed` has a seed for each row.
    """
    check_rank("top_p_sampling", x, 2)
    if mode not in ("truncated", "non-truncated"):
        raise ValueError(f"mode must be 'truncated' or 'non-truncated', but is {mode!r}")
    scores, order = ops.argsort.all(x.detach(), axis=1, descending=True)
    shares = converted(scores, _C.dtype.float64)
    totals, reach = ops.cumsum(shares, 1), ops.reshape(like(ps, shares), [-1, 1])
    is_candidate = totals - shares < reach
    if threshold is not None:
        is_candidate = is_candidate & (scores >= ops.reshape(like(threshold, x), [-1, 1]))
    mass = ops.sum(shares * like(is_candidate, shares), 1, keepdim=True)
    mass = ops.minimum(mass, reach) if mode == "truncated" else mass
    # The op takes a seed of 0 for none, and here that is -1.
    if topp_seed is None:
        draws = uniform([dim(x, 0), 1], "float64", 0.0, 1.0, (max(seed, -1) + 1) % 2**31)
    else:
        seeds = topp_seed.numpy().ravel().tolist()
        draws = ops.stack([uniform([1], "float64", 0.0, 1.0, s % (2**31 - 1) + 1) for s in seeds])
    passed = ops.sum(totals[:, :-1] <= draws._beside(x) * mass, 1, keepdim=True)
    drawn = tuple(ops.take_along_axis(each, passed, axis=1) for each in (scores, order))
    return (*drawn, scores[:, :k], order[:, :k]) if return_top else drawn
