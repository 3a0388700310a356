"""Weight normalization: a weight as a length and a direction, which are trained apart."""

from typing import TypeVar

from proa._C import Tensor, Untraced, ops
from proa.framework.grad_mode import no_grad
from proa.nn.layer.layers import Layer
from proa.nn.utils._computed_weight import ComputedWeight, parameter_from

_L = TypeVar("_L", bound=Layer)
_EPSILON = 1e-12  # Under the root, so that a direction of zeros has a gradient.


def norm_except_dim(p: Tensor, dim: int) -> Tensor:
    """The length of each slice of p along `dim`; or, if that is -1, of all of it."""
    others = [axis for axis in range(p.ndim) if axis != dim]
    return ops.sqrt((ops.sum(ops.square(p), others) if others else ops.square(p)) + _EPSILON)


class WeightNorm(ComputedWeight):
    """Computes `name` from the parameters `name_g` and `name_v`."""

    def __init__(self, name: str, dim: int) -> None:
        super().__init__(name)
        self.dim = dim

    def compute_weight(self, layer: Layer) -> Tensor:
        length: Tensor = getattr(layer, f"{self.name}_g")
        direction: Tensor = getattr(layer, f"{self.name}_v")
        shape = [-1 if axis == self.dim else 1 for axis in range(direction.ndim)]
        return direction * ops.reshape(length / norm_except_dim(direction, self.dim), shape)


def weight_norm(layer: _L, name: str = "weight", dim: int | None = 0) -> _L:
    """Replaces a parameter by `name_g * name_v / |name_v|`, with a length for each slice along
    `dim`. As in Paddle, a `dim` of -1 or None means one length for the whole weight."""
    hook = WeightNorm(name, -1 if dim is None else dim)
    weight = hook.replaced(layer)
    if not -weight.ndim <= hook.dim < weight.ndim:
        raise AssertionError(f"weight_norm: dim {dim} is out of range for shape {weight.shape}")
    if hook.dim < -1:
        hook.dim += weight.ndim
    with Untraced(), no_grad():
        length = norm_except_dim(weight, hook.dim)
    delattr(layer, name)
    layer.add_parameter(f"{name}_v", parameter_from(layer, weight))
    layer.add_parameter(f"{name}_g", parameter_from(layer, length))
    hook.install(layer)
    return layer


def remove_weight_norm(layer: _L, name: str = "weight") -> _L:
    """Makes the weight one parameter again, with the value that it has now."""
    found = WeightNorm.find(layer, name)
    if found is None:
        raise ValueError(f"'{name}' of {type(layer).__name__} has no weight norm")
    key, hook = found
    with Untraced(), no_grad():
        weight = hook.compute_weight(layer)
    del layer._forward_pre_hooks[key], layer._forward_post_hooks[hook._after_key]
    for member in (name, f"{name}_g", f"{name}_v"):
        delattr(layer, member)
    layer.add_parameter(name, parameter_from(layer, weight))
    return layer
