"""Weight decay, as a term that an optimizer adds to a gradient."""

from proa import _missing
from proa._C import Tensor, ops

__all__ = ["L1Decay", "L2Decay", "WeightDecayRegularizer"]


class WeightDecayRegularizer:
    """A subclass defines `__call__`, which gives the gradient of its penalty."""

    def __init__(self, coeff: float = 0.0) -> None:
        self._coeff = float(coeff)

    @property
    def coeff(self) -> float:
        return self._coeff

    def __call__(self, param: Tensor, grad: Tensor, block: object = None) -> Tensor:
        """The term to add to `grad`."""
        raise NotImplementedError(f"{type(self).__name__} must define __call__")

    def __repr__(self) -> str:
        return f"{type(self).__name__}, coeff={self._coeff:f}"


class L1Decay(WeightDecayRegularizer):
    """The gradient of coeff * sum(|param|)."""

    def __call__(self, param: Tensor, grad: Tensor, block: object = None) -> Tensor:
        return ops.sign(param) * self._coeff


class L2Decay(WeightDecayRegularizer):
    """The gradient of coeff * sum(param ** 2) / 2."""

    def __call__(self, param: Tensor, grad: Tensor, block: object = None) -> Tensor:
        return param * self._coeff


_missing.explain_missing_names(__name__)
