"""The initializers as functions that overwrite a tensor, under PyTorch's names.

As in Paddle, each returns None, unless the tensor is a value of a Program.
"""

from proa._C import Tensor, ops
from proa.nn import initializer
from proa.nn.initializer import calculate_gain

__all__ = [
    "calculate_gain", "constant_", "dirac_", "eye_", "kaiming_normal_", "kaiming_uniform_",
    "normal_", "ones_", "orthogonal_", "trunc_normal_", "uniform_", "xavier_normal_",
    "xavier_uniform_", "zeros_",
]  # fmt: skip


class _Eye(initializer.Initializer):
    def _values(self, param: Tensor) -> Tensor:
        if param.ndim != 2:
            raise AssertionError(f"eye_ needs a matrix, but the shape is {param.shape}")
        return ops.eye(param.shape[0], param.shape[1], dtype=param.dtype)


def constant_(tensor: Tensor, val: float) -> Tensor | None:
    """Sets every element to `val`."""
    return initializer.Constant(val)(tensor)


def ones_(tensor: Tensor) -> Tensor | None:
    """Sets every element to 1."""
    return constant_(tensor, 1.0)


def zeros_(tensor: Tensor) -> Tensor | None:
    """Sets every element to 0."""
    return constant_(tensor, 0.0)


def eye_(tensor: Tensor) -> Tensor | None:
    """Makes a matrix the identity."""
    return _Eye()(tensor)


def dirac_(tensor: Tensor, groups: int = 1) -> Tensor | None:
    """See `initializer.Dirac`."""
    return initializer.Dirac(groups)(tensor)


def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0) -> Tensor | None:
    """Draws evenly from [a, b)."""
    return initializer.Uniform(a, b)(tensor)


def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0) -> Tensor | None:
    """Draws from a normal distribution."""
    return initializer.Normal(mean, std)(tensor)


def trunc_normal_(
    tensor: Tensor, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0
) -> Tensor | None:
    """Draws from the part of a normal distribution that lies in [a, b]."""
    return initializer.TruncatedNormal(mean, std, a, b)(tensor)


def xavier_uniform_(
    tensor: Tensor, gain: float = 1.0, fan_in: float | None = None, fan_out: float | None = None
) -> Tensor | None:
    """See `initializer.XavierUniform`."""
    return initializer.XavierUniform(fan_in, fan_out, gain)(tensor)


def xavier_normal_(
    tensor: Tensor, gain: float = 1.0, fan_in: float | None = None, fan_out: float | None = None
) -> Tensor | None:
    """See `initializer.XavierNormal`."""
    return initializer.XavierNormal(fan_in, fan_out, gain)(tensor)


def kaiming_uniform_(
    tensor: Tensor, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Tensor | None:
    """See `initializer.KaimingUniform`. `a` is the negative slope."""
    return initializer.KaimingUniform(None, a, nonlinearity, mode)(tensor)


def kaiming_normal_(
    tensor: Tensor, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Tensor | None:
    """See `initializer.KaimingNormal`. `a` is the negative slope."""
    return initializer.KaimingNormal(None, a, nonlinearity, mode)(tensor)


def orthogonal_(tensor: Tensor, gain: float = 1) -> Tensor | None:
    """See `initializer.Orthogonal`."""
    return initializer.Orthogonal(gain)(tensor)
