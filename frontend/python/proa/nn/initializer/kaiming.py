"""He's initialization, which allows for the activation that follows."""

import math

from proa._C import Tensor
from proa.nn.initializer.initializer import Initializer, calculate_gain, draw_centered


class MSRAInitializer(Initializer):
    """Uniform or normal, with a deviation of the nonlinearity's gain over the root of the fan."""

    def __init__(
        self,
        uniform: bool = True,
        fan_in: float | None = None,
        seed: int = 0,
        negative_slope: float = 0.0,
        nonlinearity: str = "relu",
        mode: str = "fan_in",
    ) -> None:
        if mode not in ("fan_in", "fan_out"):
            raise ValueError(f"mode must be fan_in or fan_out, not {mode!r}")
        if mode == "fan_out" and fan_in is not None:
            raise ValueError("fan_in has no meaning if mode is fan_out")
        self._uniform, self._fan_in, self._seed, self._mode = uniform, fan_in, seed, mode
        self._negative_slope, self._nonlinearity = negative_slope, nonlinearity

    def _values(self, param: Tensor) -> Tensor:
        fan = self._fan_in or self._compute_fans(param)[self._mode == "fan_out"]
        std = calculate_gain(self._nonlinearity, self._negative_slope) / math.sqrt(fan or 1)
        return draw_centered(param, std, self._uniform, self._seed)


class KaimingNormal(MSRAInitializer):
    """Normal, with a deviation of the nonlinearity's gain over the square root of the fan."""

    def __init__(
        self,
        fan_in: float | None = None,
        negative_slope: float = 0.0,
        nonlinearity: str = "relu",
        mode: str = "fan_in",
    ) -> None:
        super().__init__(False, fan_in, 0, negative_slope, nonlinearity, mode)


class KaimingUniform(MSRAInitializer):
    """Uniform, with the deviation of `KaimingNormal`."""

    def __init__(
        self,
        fan_in: float | None = None,
        negative_slope: float = 0.0,
        nonlinearity: str = "relu",
        mode: str = "fan_in",
    ) -> None:
        super().__init__(True, fan_in, 0, negative_slope, nonlinearity, mode)
