"""A weight that a hook computes from other parameters, before each call of its layer."""

from typing import Any, Self

from proa._C import Tensor, Untraced
from proa._parameter import Parameter
from proa.framework.grad_mode import no_grad
from proa.framework.mode import conversion, export
from proa.nn._param_attr import ParamAttr
from proa.nn.initializer import Constant
from proa.nn.layer.layers import Layer


def _store(layer: Layer, name: str, weight: Tensor) -> None:
    """`to_static` sees a write to a layer by a function with a layer and a `name` as arguments."""
    vars(layer)[name] = weight


class ComputedWeight:
    """The hook. `name` is the layer's attribute that it sets."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._outside: Tensor | None = None  # The weight from before a traced call.
        self._after_key = -1

    def compute_weight(self, layer: Layer) -> Tensor:
        raise NotImplementedError

    def __call__(self, layer: Layer, inputs: Any) -> None:
        weight = self.compute_weight(layer)
        # A plain attribute: as a buffer, it would be state that a Program has to keep up to date.
        # `to_static` repeats the write after each run, but nothing would for a Program or a file.
        if weight._is_traced and (conversion.apply is None or export.is_active):
            self._outside = vars(layer)[self.name] if self._outside is None else self._outside
        _store(layer, self.name, weight)

    def after_call(self, layer: Layer, inputs: Any, outputs: Any) -> None:
        """A value of a Program is of no use outside it, so the layer does not keep one."""
        if self._outside is not None:
            vars(layer)[self.name], self._outside = self._outside, None

    @classmethod
    def find(cls, layer: Layer, name: str) -> tuple[int, Self] | None:
        """Such a hook for that weight, and its key among the layer's hooks."""
        for key, (hook, _) in layer._forward_pre_hooks.items():
            if isinstance(hook, cls) and hook.name == name:
                return key, hook
        return None

    def replaced(self, layer: Layer) -> Parameter:
        """The parameter whose place this is to take."""
        if self.find(layer, self.name):
            raise RuntimeError(f"'{self.name}' already has a {type(self).__name__}")
        weight: Parameter | None = layer._parameters.get(self.name)
        if weight is None:
            raise KeyError(f"{type(layer).__name__} has no parameter '{self.name}'")
        return weight

    def install(self, layer: Layer) -> None:
        layer.register_forward_pre_hook(self)
        self._after_key = layer.register_forward_post_hook(self.after_call)._hook_id
        # It has a value before the first call, but no history, which would prevent a deep copy.
        with Untraced(), no_grad():
            vars(layer)[self.name] = self.compute_weight(layer)


def parameter_from(layer: Layer, value: Tensor) -> Parameter:
    """A new parameter that is named after the layer, with a copy of those elements."""
    parameter: Parameter = layer.create_parameter(
        value.shape, ParamAttr(initializer=Constant()), value.dtype, device=value.place
    )
    with Untraced():
        parameter.set_value(value)
    return parameter
