"""Glorot and Bengio's initialization, which balances the two fans."""

import math

from proa._C import Tensor
from proa.nn.initializer.initializer import Initializer, draw_centered


class XavierInitializer(Initializer):
    """Uniform or normal, with a deviation of gain * sqrt(2 / (fan_in + fan_out))."""

    def __init__(
        self,
        uniform: bool = True,
        fan_in: float | None = None,
        fan_out: float | None = None,
        seed: int = 0,
        gain: float = 1.0,
    ) -> None:
        self._uniform, self._seed, self._gain = uniform, seed, gain
        self._fan_in, self._fan_out = fan_in, fan_out

    def _values(self, param: Tensor) -> Tensor:
        fan_in, fan_out = self._compute_fans(param)
        fans = (self._fan_in or fan_in) + (self._fan_out or fan_out)
        std = self._gain * math.sqrt(2 / (fans or 1))
        return draw_centered(param, std, self._uniform, self._seed)


class XavierNormal(XavierInitializer):
    """Normal, with a deviation of gain * sqrt(2 / (fan_in + fan_out))."""

    def __init__(
        self,
        fan_in: float | None = None,
        fan_out: float | None = None,
        gain: float = 1.0,
        name: str | None = None,
    ) -> None:
        super().__init__(False, fan_in, fan_out, 0, gain)


class XavierUniform(XavierInitializer):
    """Uniform, with the deviation of `XavierNormal`."""

    def __init__(
        self,
        fan_in: float | None = None,
        fan_out: float | None = None,
        gain: float = 1.0,
        name: str | None = None,
    ) -> None:
        super().__init__(True, fan_in, fan_out, 0, gain)
