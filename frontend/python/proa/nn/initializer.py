"""The first values of parameters. Calling an initializer on a tensor overwrites its elements."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from proa import _missing
from proa._C import Tensor, Untraced, dtype, ops, to_tensor
from proa.tensor._arguments import converted

__all__ = [
    "Assign", "Constant", "Initializer", "KaimingNormal", "KaimingUniform", "Normal", "Orthogonal",
    "TruncatedNormal", "Uniform", "XavierNormal", "XavierUniform", "calculate_gain",
    "set_global_initializer",
]  # fmt: skip


class Initializer:
    """A subclass defines `forward`, which overwrites a parameter's elements."""

    def __call__(self, param: Tensor, block: object = None) -> None:
        self.forward(param, block)

    def forward(self, param: Tensor, block: object = None) -> None:
        with Untraced():
            param.set_value(converted(self._values(param), param.dtype))

    def _values(self, param: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must define forward")


def _drawn(param: Tensor) -> dtype:
    """Random numbers for half precision are drawn in single precision."""
    return dtype.float64 if param.dtype is dtype.float64 else dtype.float32


def _uniform(param: Tensor, low: float, high: float) -> Tensor:
    return ops.uniform(param.shape, low, high, dtype=_drawn(param))


def _normal(param: Tensor, mean: float, std: float) -> Tensor:
    return ops.gaussian(param.shape, mean=mean, std=std, dtype=_drawn(param))


def _fans(shape: Sequence[int]) -> tuple[int, int]:
    """A matrix is [in, out], and a filter [out, in, ...]."""
    if len(shape) <= 2:
        return (shape[0], shape[-1]) if shape else (1, 1)
    return math.prod(shape[1:]), shape[0] * math.prod(shape[2:])


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor on a weight's deviation for an activation. `param` is leaky_relu's slope."""
    slope = 0.01 if param is None else param
    gains = {"tanh": 5 / 3, "relu": math.sqrt(2), "selu": 0.75, "sigmoid": 1.0, "linear": 1.0}
    gains["leaky_relu"] = math.sqrt(2 / (1 + slope**2))
    if nonlinearity not in gains and not nonlinearity.startswith("conv"):
        raise ValueError(f"there is no gain for {nonlinearity!r}")
    return gains.get(nonlinearity, 1.0)


class Constant(Initializer):
    """Every element is `value`."""

    def __init__(self, value: float = 0.0) -> None:
        self._value = value

    def _values(self, param: Tensor) -> Tensor:
        return ops.full(shape=param.shape, value=self._value, dtype=param.dtype)


class Assign(Initializer):
    """The elements of an array or a list, in the parameter's shape."""

    def __init__(self, value: Any, name: str | None = None) -> None:
        self._value = np.array(value)

    def _values(self, param: Tensor) -> Tensor:
        return ops.reshape(to_tensor(self._value), param.shape)


class Uniform(Initializer):
    """Draws evenly from [low, high)."""

    def __init__(self, low: float = -1.0, high: float = 1.0, name: str | None = None) -> None:
        self._range = low, high

    def _values(self, param: Tensor) -> Tensor:
        return _uniform(param, *self._range)


class Normal(Initializer):
    """Draws from a normal distribution."""

    def __init__(self, mean: float = 0.0, std: float = 1.0, name: str | None = None) -> None:
        self._moments = mean, std

    def _values(self, param: Tensor) -> Tensor:
        return _normal(param, *self._moments)


class TruncatedNormal(Initializer):
    """A normal distribution, cut to [a, b]. Those are values, not deviations."""

    def __init__(
        self,
        mean: float = 0.0,
        std: float = 1.0,
        a: float = -2.0,
        b: float = 2.0,
        name: str | None = None,
    ) -> None:
        self._options: dict[str, Any] = {"mean": mean, "std": std, "a": a, "b": b}

    def _values(self, param: Tensor) -> Tensor:
        return ops.truncated_gaussian_random(
            shape=param.shape, dtype=_drawn(param), **self._options
        )


class XavierNormal(Initializer):
    """Normal, with a deviation of gain * sqrt(2 / (fan_in + fan_out))."""

    def __init__(
        self,
        fan_in: float | None = None,
        fan_out: float | None = None,
        gain: float = 1.0,
        name: str | None = None,
    ) -> None:
        self._fan_in, self._fan_out, self._gain = fan_in, fan_out, gain

    def _deviation(self, param: Tensor) -> float:
        fan_in, fan_out = _fans(param.shape)
        return self._gain * math.sqrt(
            2 / ((self._fan_in or fan_in) + (self._fan_out or fan_out) or 1)
        )

    def _values(self, param: Tensor) -> Tensor:
        return _normal(param, 0, self._deviation(param))


class XavierUniform(XavierNormal):
    """Uniform, with the deviation of `XavierNormal`."""

    def _values(self, param: Tensor) -> Tensor:
        limit = math.sqrt(3) * self._deviation(param)
        return _uniform(param, -limit, limit)


class KaimingNormal(Initializer):
    """Normal, with a deviation of the nonlinearity's gain over the square root of the fan."""

    def __init__(
        self,
        fan_in: float | None = None,
        negative_slope: float = 0.0,
        nonlinearity: str = "relu",
        mode: str = "fan_in",
    ) -> None:
        if mode not in ("fan_in", "fan_out"):
            raise ValueError(f"mode must be fan_in or fan_out, not {mode!r}")
        if mode == "fan_out" and fan_in is not None:
            raise ValueError("fan_in has no meaning if mode is fan_out")
        self._fan, self._mode = fan_in, mode
        self._gain = calculate_gain(nonlinearity, negative_slope)

    def _deviation(self, param: Tensor) -> float:
        return self._gain / math.sqrt(self._fan or _fans(param.shape)[self._mode == "fan_out"] or 1)

    def _values(self, param: Tensor) -> Tensor:
        return _normal(param, 0, self._deviation(param))


class KaimingUniform(KaimingNormal):
    """Uniform, with the deviation of `KaimingNormal`."""

    def _values(self, param: Tensor) -> Tensor:
        limit = math.sqrt(3) * self._deviation(param)
        return _uniform(param, -limit, limit)


class Orthogonal(Initializer):
    """`gain` times a random orthogonal matrix. Axes after the first count as one."""

    def __init__(self, gain: float = 1.0, name: str | None = None) -> None:
        self._gain = gain

    def _values(self, param: Tensor) -> Tensor:
        if param.ndim < 2:
            raise ValueError(f"Orthogonal needs a matrix, but the shape is {param.shape}")
        noise = _normal(param, 0, 1).numpy().reshape(param.shape[0], -1)
        is_wide = noise.shape[0] < noise.shape[1]
        q, r = np.linalg.qr(noise.T if is_wide else noise)
        q = q * np.sign(np.diag(r)) * self._gain
        return to_tensor((q.T if is_wide else q).reshape(param.shape))


_global: list[Initializer | None] = [None, None]


def set_global_initializer(
    weight_init: Initializer | None, bias_init: Initializer | None = None
) -> None:
    """For every later parameter whose ParamAttr names none."""
    _global[:] = weight_init, bias_init


def _default_initializer(is_bias: bool, of_layer: Initializer | None) -> Initializer:
    return _global[is_bias] or of_layer or (Constant() if is_bias else XavierUniform())


_missing.explain_missing_names(__name__)
