"""Distributions whose log density is linear in their natural parameters."""

from __future__ import annotations

from collections.abc import Sequence

from proa._C import Tensor, ops
from proa.autograd import grad
from proa.distribution._parameters import sum_last
from proa.distribution.distribution import Distribution
from proa.framework.grad_mode import enable_grad


class ExponentialFamily(Distribution):
    """A density exp(<t(x), θ> - F(θ) + k(x)). A subclass gives θ as `_natural_parameters`, F as
    `_log_normalizer` and the mean of k as `_mean_carrier_measure`. Its entropy and its divergence
    then follow from F's gradient, which is the mean of t."""

    @property
    def _natural_parameters(self) -> tuple[Tensor, ...]:
        raise self._lacks("_natural_parameters")

    def _log_normalizer(self, *parameters: Tensor) -> Tensor:
        raise self._lacks("_log_normalizer")

    @property
    def _mean_carrier_measure(self) -> Tensor | float:
        raise self._lacks("_mean_carrier_measure")

    def _tangent(self, point: Sequence[Tensor | float]) -> Tensor:
        """The plane that touches F at the natural parameters, at another point."""
        with enable_grad():
            # Copies, so that each has a derivative of its own even if they share a source.
            copies = [ops.assign(each) for each in self._natural_parameters]
            constant = all(each.stop_gradient for each in copies)
            for each in copies:
                if each.stop_gradient:
                    each.stop_gradient = False
            height = self._log_normalizer(*copies)
            slopes = grad(height.sum(), copies, create_graph=True)
        for there, here, slope in zip(point, copies, slopes, strict=True):
            height = height + sum_last((there - here) * slope, len(self.event_shape))
        return height.detach() if constant and isinstance(point[0], float) else height

    def entropy(self) -> Tensor:
        carrier = self._mean_carrier_measure
        return self._tangent([0.0] * len(self._natural_parameters)) - carrier
