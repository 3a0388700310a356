"""What all transforms have."""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable, Sequence
from typing import Any

from proa._C import Tensor
from proa.distribution import variable
from proa.distribution._parameters import expect


class Type(enum.Enum):
    """How a transform pairs its domain with its codomain."""

    BIJECTION = "bijection"
    INJECTION = "injection"
    SURJECTION = "surjection"
    OTHER = "other"

    @classmethod
    def is_injective(cls, _type: Type) -> bool:
        return _type is cls.BIJECTION or _type is cls.INJECTION


def _checked(x: Tensor, domain: variable.Variable) -> Tensor:
    if expect(x, Tensor, "a transform's input").ndim < domain.event_rank:
        raise ValueError(f"the transform needs {domain.event_rank} axes, but got shape {x.shape}")
    return x


def _checked_shape(shape: Sequence[int]) -> Sequence[int]:
    if not isinstance(shape, Sequence):
        raise TypeError(f"a shape must be a sequence, but is a {type(shape).__name__}")
    return shape


class Transform:
    """A differentiable function of a random variable.

    A subclass defines `_forward`, `_inverse`, and either `_forward_log_det_jacobian` or
    `_inverse_log_det_jacobian`. One that is not elementwise also has `_forward_shape`,
    `_inverse_shape`, `_domain` and `_codomain`.
    """

    _type = Type.INJECTION

    def __call__(self, input: Any) -> Any:
        """Transforms a tensor or a distribution. Given a transform, chains it after this one."""
        return applied(input, self)

    def forward(self, x: Tensor) -> Tensor:
        return self._forward(_checked(x, self._domain))

    def inverse(self, y: Tensor) -> Any:
        """The x that gives y; or a tuple of them, if there are several."""
        return self._inverse(_checked(y, self._codomain))

    def forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        """The logarithm of the factor by which `forward` stretches volumes at x."""
        _checked(x, self._domain)
        if not self._is_injective():
            raise NotImplementedError(f"{type(self).__name__} is not injective")
        if (direct := self._jacobian("forward")) is not None:
            return direct(x)
        return -self._required_jacobian("inverse")(self.forward(x))

    def inverse_log_det_jacobian(self, y: Tensor) -> Any:
        """The same for `inverse`, at y."""
        _checked(y, self._codomain)
        if (direct := self._jacobian("inverse")) is not None:
            return direct(y)
        return -self._required_jacobian("forward")(self._inverse(y))

    def forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return self._forward_shape(_checked_shape(shape))

    def inverse_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return self._inverse_shape(_checked_shape(shape))

    def _jacobian(self, direction: str) -> Callable[[Tensor], Tensor] | None:
        return getattr(self, f"_{direction}_log_det_jacobian", None)

    def _required_jacobian(self, direction: str) -> Callable[[Tensor], Tensor]:
        if (found := self._jacobian(direction)) is None:
            raise NotImplementedError(f"{type(self).__name__} has no Jacobian")
        return found

    def _is_injective(self) -> bool:
        return Type.is_injective(self._type)

    @property
    def _domain(self) -> variable.Variable:
        return variable.real

    @property
    def _codomain(self) -> variable.Variable:
        return variable.real

    def _forward(self, x: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} has no forward")

    def _inverse(self, y: Tensor) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no inverse")

    def _forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return shape

    def _inverse_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return shape


@functools.singledispatch
def applied(input: Any, transform: Transform) -> Any:
    """What calling a transform gives. The classes that are built on Transform add their cases."""
    return transform.forward(input)


def all_transforms(transforms: Sequence[Transform]) -> Sequence[Transform]:
    if not (isinstance(transforms, Sequence) and all(isinstance(t, Transform) for t in transforms)):
        raise TypeError("transforms must be a sequence of Transforms")
    return transforms
