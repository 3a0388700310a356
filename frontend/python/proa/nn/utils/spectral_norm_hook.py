"""Spectral normalization: a weight over its greatest singular value."""

from typing import Any, TypeVar

from proa._C import Tensor, Untraced, ops
from proa.framework.grad_mode import no_grad
from proa.nn import functional as F
from proa.nn.initializer.initializer import draw_normal
from proa.nn.layer.conv import Conv1DTranspose, Conv2DTranspose, Conv3DTranspose
from proa.nn.layer.layers import Layer
from proa.nn.layer.linear import Linear
from proa.nn.utils._computed_weight import ComputedWeight
from proa.tensor._arguments import converted
from proa.tensor.manipulation import moveaxis

_L = TypeVar("_L", bound=Layer)
_OUTPUTS_SECOND = Conv1DTranspose, Conv2DTranspose, Conv3DTranspose, Linear


class SpectralNorm(ComputedWeight):
    """Computes `name` from the parameter `name_orig`, and from the buffers `name_u` and `name_v`,
    which estimate its first singular vectors."""

    def __init__(
        self, name: str = "weight", n_power_iterations: int = 1, dim: int = 0, eps: float = 1e-12
    ) -> None:
        super().__init__(name)
        if n_power_iterations < 1:
            raise ValueError(f"n_power_iterations must be positive, but is {n_power_iterations}")
        self.n_power_iterations, self.dim, self.eps = n_power_iterations, dim, eps

    def _matrix(self, weight: Tensor) -> Tensor:
        return ops.reshape(moveaxis(weight, self.dim, 0), [weight.shape[self.dim], -1])

    def _unit(self, vector: Tensor) -> Tensor:
        return F.normalize(vector, axis=0, epsilon=self.eps)

    def _members(self, layer: Layer) -> list[Tensor]:
        return [getattr(layer, f"{self.name}_{part}") for part in ("orig", "u", "v")]

    def compute_weight(self, layer: Layer) -> Tensor:
        weight, u, v = self._members(layer)
        # Copies, since the next call writes the vectors, perhaps before backward.
        return weight / ops.dot(u.clone(), ops.mv(self._matrix(weight), v.clone()))

    def __call__(self, layer: Layer, inputs: Any) -> None:
        if layer.training:
            weight, u, v = self._members(layer)
            with no_grad():
                matrix = self._matrix(weight)
                for _ in range(self.n_power_iterations):
                    v._assign(self._unit(ops.matmul(u, matrix)))
                    u._assign(self._unit(ops.mv(matrix, v)))
        super().__call__(layer, inputs)


def spectral_norm(
    layer: _L,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> _L:
    """Divides a parameter by its greatest singular value, as a matrix with a row for each slice
    along `dim`, which is by default the axis of the outputs. Each call in training improves the
    estimate by `n_power_iterations` steps."""
    axis = int(isinstance(layer, _OUTPUTS_SECOND)) if dim is None else dim
    hook = SpectralNorm(name, n_power_iterations, axis, eps)
    weight = hook.replaced(layer)
    with Untraced(), no_grad():
        matrix = hook._matrix(weight)
        u, v = (
            converted(hook._unit(draw_normal(line, 0, 1)), weight.dtype)._beside(weight)
            for line in (matrix[:, 0], matrix[0])
        )
    delattr(layer, name)
    layer.add_parameter(f"{name}_orig", weight)
    layer.register_buffer(f"{name}_u", u)
    layer.register_buffer(f"{name}_v", v)
    hook.install(layer)
    return layer
