"""One value throughout."""

from proa._C import Tensor, ops
from proa.nn.initializer.initializer import Initializer


class ConstantInitializer(Initializer):
    """Every element is `value`. A parameter stays on its device, whatever `force_cpu` says."""

    def __init__(self, value: float = 0.0, force_cpu: bool = False) -> None:
        if value is None:
            raise ValueError("a constant initializer needs a value")
        self._value, self._force_cpu = value, force_cpu

    def _values(self, param: Tensor) -> Tensor:
        value = self._value.item() if isinstance(self._value, Tensor) else self._value
        return ops.full(shape=param.shape, value=value, dtype=param.dtype)


class Constant(ConstantInitializer):
    """Every element is `value`."""

    def __init__(self, value: float = 0.0) -> None:
        super().__init__(value)
