"""Functions of random variables, with their inverses and Jacobians."""

from __future__ import annotations

import math
from collections.abc import Sequence

from proa._C import Tensor, ops
from proa.distribution import constraint, variable
from proa.distribution._composed import ChainTransform, IndependentTransform, StackTransform
from proa.distribution._parameters import expect, sum_last
from proa.distribution._transform import Transform
from proa.distribution._transform import Type as Type
from proa.tensor._arguments import dims, like
from proa.tensor.manipulation import broadcast_shape

__all__ = [
    "AbsTransform", "AffineTransform", "ChainTransform", "ExpTransform", "IndependentTransform",
    "PowerTransform", "ReshapeTransform", "SigmoidTransform", "SoftmaxTransform", "StackTransform",
    "StickBreakingTransform", "TanhTransform", "Transform",
]  # fmt: skip


def _broadcast_shape(shape: Sequence[int], *parameters: Tensor) -> tuple[int, ...]:
    for each in parameters:
        shape = broadcast_shape(list(shape), each.shape)
    return tuple(shape)


class _OntoPositive(Transform):
    @property
    def _codomain(self) -> variable.Variable:
        return variable.positive


class AbsTransform(_OntoPositive):
    """|x|. Its inverse gives both signs."""

    _type = Type.SURJECTION

    def _forward(self, x: Tensor) -> Tensor:
        return ops.abs(x)

    def _inverse(self, y: Tensor) -> tuple[Tensor, Tensor]:
        return -y, y

    def _inverse_log_det_jacobian(self, y: Tensor) -> tuple[Tensor, Tensor]:
        return like(0, y), like(0, y)


class AffineTransform(Transform):
    """loc + scale * x. Its Jacobian has the shape of `scale`."""

    _type = Type.BIJECTION

    def __init__(self, loc: Tensor, scale: Tensor) -> None:
        self.loc, self.scale = expect(loc, Tensor, "loc"), expect(scale, Tensor, "scale")

    def _forward(self, x: Tensor) -> Tensor:
        return self.scale * x + self.loc

    def _inverse(self, y: Tensor) -> Tensor:
        return (y - self.loc) / self.scale

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return ops.log(ops.abs(self.scale))

    def _forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return _broadcast_shape(shape, self.loc, self.scale)

    _inverse_shape = _forward_shape


class ExpTransform(_OntoPositive):
    """exp(x)."""

    _type = Type.BIJECTION

    def _forward(self, x: Tensor) -> Tensor:
        return ops.exp(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return ops.log(y)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return x


class PowerTransform(_OntoPositive):
    """x ** power."""

    _type = Type.BIJECTION

    def __init__(self, power: Tensor) -> None:
        self.power = expect(power, Tensor, "power")

    def _forward(self, x: Tensor) -> Tensor:
        return x**self.power

    def _inverse(self, y: Tensor) -> Tensor:
        return y ** (1 / self.power)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return ops.log(ops.abs(x ** (self.power - 1) * self.power))

    def _forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return _broadcast_shape(shape, self.power)

    _inverse_shape = _forward_shape


def _batch(shape: Sequence[int], event: tuple[int, ...]) -> tuple[int, ...]:
    cut = len(shape) - len(event)
    if cut < 0 or tuple(shape[cut:]) != event:
        raise ValueError(f"the shape {list(shape)} does not end in {list(event)}")
    return tuple(shape[:cut])


class ReshapeTransform(Transform):
    """Gives each event another shape."""

    _type = Type.BIJECTION

    def __init__(self, in_event_shape: Sequence[int], out_event_shape: Sequence[int]) -> None:
        if not (isinstance(in_event_shape, Sequence) and isinstance(out_event_shape, Sequence)):
            raise TypeError("the shapes of the events must be sequences")
        self.in_event_shape, self.out_event_shape = tuple(in_event_shape), tuple(out_event_shape)
        if math.prod(in_event_shape) != math.prod(out_event_shape):
            raise ValueError(f"cannot reshape {self.in_event_shape} to {self.out_event_shape}")

    @property
    def _domain(self) -> variable.Variable:
        return variable.Independent(variable.real, len(self.in_event_shape))

    @property
    def _codomain(self) -> variable.Variable:
        return variable.Independent(variable.real, len(self.out_event_shape))

    def _forward(self, x: Tensor) -> Tensor:
        return ops.reshape(
            x, [*dims(x)[: x.ndim - len(self.in_event_shape)], *self.out_event_shape]
        )

    def _inverse(self, y: Tensor) -> Tensor:
        return ops.reshape(
            y, [*dims(y)[: y.ndim - len(self.out_event_shape)], *self.in_event_shape]
        )

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return sum_last(ops.full_like(x, 0), len(self.in_event_shape))

    def _forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return _batch(shape, self.in_event_shape) + self.out_event_shape

    def _inverse_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return _batch(shape, self.out_event_shape) + self.in_event_shape


def _log_sigmoid_slope(x: Tensor) -> Tensor:
    return ops.logsigmoid(x) + ops.logsigmoid(-x)


class SigmoidTransform(Transform):
    """1 / (1 + exp(-x))."""

    @property
    def _codomain(self) -> variable.Variable:
        return variable.Variable(False, 0, constraint.Range(0.0, 1.0))

    def _forward(self, x: Tensor) -> Tensor:
        return ops.sigmoid(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return ops.logit(y)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return _log_sigmoid_slope(x)


class TanhTransform(Transform):
    """tanh(x)."""

    _type = Type.BIJECTION

    @property
    def _codomain(self) -> variable.Variable:
        return variable.Variable(False, 0, constraint.Range(-1.0, 1.0))

    def _forward(self, x: Tensor) -> Tensor:
        return ops.tanh(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return ops.atanh(y)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return _log_sigmoid_slope(2 * x) + math.log(4)


class _OntoSimplex(Transform):
    """From vectors along the last axis to shares that sum to 1."""

    _added = 0  # How many more shares there are than elements.

    @property
    def _domain(self) -> variable.Variable:
        return variable.Independent(variable.real, 1)

    @property
    def _codomain(self) -> variable.Variable:
        return variable.Variable(False, 1, constraint.simplex)

    def _resized(self, shape: Sequence[int], change: int) -> Sequence[int]:
        if not shape:
            raise ValueError(f"{type(self).__name__} needs an axis")
        return (*shape[:-1], shape[-1] + change) if change and shape[-1] >= 0 else shape

    def _forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return self._resized(shape, self._added)

    def _inverse_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return self._resized(shape, -self._added)


class SoftmaxTransform(_OntoSimplex):
    """The softmax along the last axis. It forgets a shift, and so has no Jacobian."""

    _type = Type.OTHER

    def _forward(self, x: Tensor) -> Tensor:
        return ops.softmax(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return ops.log(y)


def _log_later_shares(x: Tensor) -> Tensor:
    """log(n), ..., log(1) for n elements: the shifts under which zeros give equal shares."""
    return ops.log(ops.cumsum(ops.full_like(x, 1), -1, reverse=True))


class StickBreakingTransform(_OntoSimplex):
    """n numbers give n + 1 shares: each breaks a part off what the earlier ones have left."""

    _type = Type.BIJECTION
    _added = 1

    def _forward(self, x: Tensor) -> Tensor:
        # The last share takes all that is left.
        ends = [0, 0] * (x.ndim - 1) + [0, 1]
        logits = x - _log_later_shares(x)
        taken = ops.pad(ops.sigmoid(logits), 1, paddings=ends)
        left = ops.pad(ops.sigmoid(-logits), 1, paddings=ends)
        return taken * ops.cumprod(left, exclusive=True)

    def _inverse(self, y: Tensor) -> Tensor:
        shares = y[..., :-1]
        return ops.log(shares / (1 - ops.cumsum(shares, -1))) + _log_later_shares(shares)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        logits = x - _log_later_shares(x)
        log_left = ops.cumsum(ops.logsigmoid(-logits), -1)
        return (ops.logsigmoid(logits) + log_left).sum(-1)
