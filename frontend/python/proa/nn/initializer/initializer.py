"""What the initializers share."""

import math

from proa._C import Tensor, Untraced, dtype, ops
from proa.framework.program import default_main_program
from proa.tensor._arguments import converted

_LINEAR = ("linear", "sigmoid", "conv{}d", "conv{}d_transpose", "conv_transpose{}d")
_GAINS = {name.format(axes): 1.0 for name in _LINEAR for axes in (1, 2, 3)} | {
    "relu": math.sqrt(2),
    "selu": 0.75,
    "tanh": 5 / 3,
}


class Initializer:
    """A subclass defines `forward`, which overwrites a parameter's elements."""

    def __call__(self, param: Tensor, block: object = None) -> Tensor | None:
        return self.forward(param, block)

    def forward(self, param: Tensor, block: object = None) -> Tensor | None:
        """As in Paddle, only a value of a Program is returned."""
        if not isinstance(param, Tensor):
            raise ValueError(f"an initializer takes a Tensor, not a {type(param).__name__}")
        if param._is_traced:
            if -1 in param.shape:
                raise ValueError(f"an initializer needs a known shape, but got {param.shape}")
            param._rebind(converted(self._values(param), param.dtype))
            return param
        with Untraced():
            param.set_value(converted(self._values(param), param.dtype))
        return None

    def _values(self, param: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must define forward")

    def _compute_fans(self, var: Tensor) -> tuple[int, int]:
        """A matrix is [in, out], and a filter [out, in, ...]."""
        shape = var.shape
        if len(shape) <= 2:
            return (shape[0], shape[-1]) if shape else (1, 1)
        return math.prod(shape[1:]), shape[0] * math.prod(shape[2:])


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor on a weight's deviation for an activation. `param` is leaky_relu's slope."""
    if nonlinearity == "leaky_relu":
        return math.sqrt(2 / (1 + (0.01 if param is None else param) ** 2))
    if nonlinearity not in _GAINS:
        raise ValueError(f"there is no gain for {nonlinearity!r}")
    return _GAINS[nonlinearity]


def drawn_seed(own: int) -> int:
    """As in Paddle, a Program's `random_seed` makes all parameters of one shape start alike."""
    return own or default_main_program().random_seed


def drawn_dtype(param: Tensor) -> dtype:
    """Random numbers for half precision are drawn in single precision."""
    return dtype.float64 if param.dtype in (dtype.float64, dtype.complex128) else dtype.float32


def draw_uniform(param: Tensor, low: float, high: float, seed: int = 0) -> Tensor:
    return ops.uniform(param.shape, low, high, dtype=drawn_dtype(param), seed=drawn_seed(seed))


def draw_normal(param: Tensor, mean: float, std: float, seed: int = 0) -> Tensor:
    seed = drawn_seed(seed)
    if not param.is_complex():
        return ops.gaussian(param.shape, mean=mean, std=std, dtype=drawn_dtype(param), seed=seed)
    # The real and imaginary parts share the variance.
    parts = ops.gaussian(
        [*param.shape, 2], mean=mean, std=std / math.sqrt(2), dtype=drawn_dtype(param), seed=seed
    )
    return ops.as_complex(parts)


def draw_centered(param: Tensor, std: float, uniform: bool, seed: int) -> Tensor:
    """With a mean of 0 and that deviation, from either distribution."""
    limit = math.sqrt(3) * std
    return draw_uniform(param, -limit, limit, seed) if uniform else draw_normal(param, 0, std, seed)
