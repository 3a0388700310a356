"""Draws from a normal distribution."""

from proa._C import Tensor, ops
from proa.nn.initializer.initializer import Initializer, draw_normal, drawn_dtype, drawn_seed


class NormalInitializer(Initializer):
    """Draws from a normal distribution. The parts of a complex mean must be equal."""

    def __init__(self, loc: complex = 0.0, scale: float = 1.0, seed: int = 0) -> None:
        if isinstance(loc, complex) and loc.real != loc.imag:
            raise ValueError(f"Normal: the parts of a complex mean must be equal, but it is {loc}")
        self._mean = loc.real if isinstance(loc, complex) else loc
        self._std_dev, self._seed = scale, seed

    def _values(self, param: Tensor) -> Tensor:
        return draw_normal(param, self._mean, self._std_dev, self._seed)


class Normal(NormalInitializer):
    """Draws from a normal distribution."""

    def __init__(self, mean: complex = 0.0, std: float = 1.0, name: str | None = None) -> None:
        super().__init__(mean, std)


class TruncatedNormalInitializer(Initializer):
    """A normal distribution, cut to [a, b]. Those are values, not deviations."""

    def __init__(
        self, loc: float = 0.0, scale: float = 1.0, seed: int = 0, a: float = -2.0, b: float = 2.0
    ) -> None:
        self._mean, self._std_dev, self._seed, self._a, self._b = loc, scale, seed, a, b

    def _values(self, param: Tensor) -> Tensor:
        return ops.truncated_gaussian_random(
            shape=param.shape,
            mean=self._mean,
            std=self._std_dev,
            seed=drawn_seed(self._seed),
            a=self._a,
            b=self._b,
            dtype=drawn_dtype(param),
        )


class TruncatedNormal(TruncatedNormalInitializer):
    """A normal distribution, cut to [a, b]. Those are values, not deviations."""

    def __init__(
        self,
        mean: float = 0.0,
        std: float = 1.0,
        a: float = -2.0,
        b: float = 2.0,
        name: str | None = None,
    ) -> None:
        super().__init__(mean, std, 0, a, b)
