"""Functions whose backward is written in Python."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from proa import _C
from proa._C import SavedTensor, Tensor, ops
from proa.framework.grad_mode import is_grad_enabled, no_grad
from proa.framework.mode import export

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _mapped(function: Callable[[Any], Any], value: Any) -> Any:
    """Keeps the nesting of lists and tuples."""
    if not isinstance(value, (list, tuple)):
        return function(value)
    parts = [_mapped(function, each) for each in value]
    if isinstance(value, list):
        return parts
    return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, (list, tuple)):
        for each in value:
            yield from _leaves(each)
    else:
        yield value


def _tensors_in(value: Any) -> list[Tensor]:
    return [x for x in _leaves(value) if isinstance(x, Tensor)]


def _counts(values: Iterable[Any]) -> list[int | None]:
    """For each value that has tensors: None if it is one, and otherwise their number."""
    found = ((value, len(_tensors_in(value))) for value in values)
    return [None if isinstance(value, Tensor) else count for value, count in found if count]


class PyLayerContext:
    """What `forward` leaves for `backward`. It takes any other attribute too."""

    def __init__(self) -> None:
        self.non_differentiable: tuple[Tensor, ...] = ()
        self.not_inplace_tensors: tuple[Tensor, ...] = ()
        self.materialize_grads = True
        self._saved: tuple[Any, ...] = ()

    def save_for_backward(self, *tensors: Any) -> None:
        """An input or an output comes back with its history, so `backward` can be
        differentiated."""
        self._saved = tensors

    def saved_tensor(self) -> tuple[Any, ...]:
        unpacked: tuple[Any, ...] = _mapped(
            lambda x: x.unpack("PyLayer") if isinstance(x, SavedTensor) else x, self._saved
        )
        return unpacked

    @property
    def container(self) -> tuple[Any, ...]:
        return self.saved_tensor()

    @container.setter
    def container(self, tensors: Iterable[Any]) -> None:
        self.save_for_backward(*tensors)

    def mark_non_differentiable(self, *args: Tensor) -> None:
        """These outputs have no history, and `backward` gets no gradient for them."""
        self.non_differentiable += args

    def mark_not_inplace(self, *args: Tensor) -> None:
        """If `forward` writes one of these inputs and returns it, the output is a new tensor."""
        self.not_inplace_tensors += args

    def set_materialize_grads(self, value: bool) -> None:
        """Whether an output that got no gradient gives `backward` zeros, or None."""
        self.materialize_grads = value

    def _keep(self, outputs: dict[int, Tensor]) -> None:
        """Puts the saved tensors away. `outputs` has what each result of `forward` became, by
        id."""

        def kept(x: Any) -> Any:
            if not isinstance(x, Tensor):
                return x
            return SavedTensor(outputs.get(id(x), x), is_output=id(x) in outputs)

        self._saved = _mapped(kept, self._saved)
        self.non_differentiable = self.not_inplace_tensors = ()


class _Backward:
    """Takes and gives flat lists of gradients, for a `backward` that nests them as `forward`
    does."""

    def __init__(
        self,
        layer: "type[PyLayer]",
        context: PyLayerContext,
        arguments: list[Any],
        results: list[Any],
    ) -> None:
        self._layer, self._context = layer, context
        self._inputs = [(x.shape, x.dtype, x.stop_gradient) for x in _tensors_in(arguments)]
        self._argument_counts, self._result_counts = _counts(arguments), _counts(results)

    def __call__(self, grads: list[Tensor | None]) -> list[Tensor | None]:
        each = iter(grads)
        nested = [
            next(each) if n is None else [next(each) for _ in range(n)] for n in self._result_counts
        ]
        given = self._layer.backward(self._context, *nested)
        parts = list(given) if isinstance(given, (list, tuple)) else [given]
        if len(parts) == len(self._argument_counts):  # One None may stand for a whole list.
            counts = zip(parts, self._argument_counts, strict=True)
            parts = [[None] * n if part is None and n else part for part, n in counts]
        found = list(_leaves(parts))
        if len(found) != len(self._inputs):
            raise ValueError(
                f"{self._layer.__name__}.backward must return {len(self._inputs)} gradients, not "
                f"{len(found)}"
            )
        return [self._fitted(x, *like) for x, like in zip(found, self._inputs, strict=True)]

    def _fitted(
        self, grad: Any, shape: list[int], dtype: _C.dtype, is_unwanted: bool
    ) -> Tensor | None:
        if grad is not None and not isinstance(grad, Tensor):
            raise ValueError(
                f"{self._layer.__name__}.backward must return Tensors or None, not a "
                f"{type(grad).__name__}"
            )
        if grad is None or is_unwanted:
            return None
        # Paddle checks neither, and its programs return [1] for [], or a half for a float.
        if grad.shape != shape and math.prod(grad.shape) == math.prod(shape) == 1:
            grad = ops.reshape(grad, shape)
        return grad if grad.dtype is dtype else ops.cast(grad, dtype=dtype)


class PyLayer:
    """Define static methods `forward(ctx, ...)` and `backward(ctx, *grads)`, and call `apply`.
    `backward` returns a gradient, or None, for each tensor that `forward` took.

    An input that `forward` writes and returns is the output. One that it only returns is copied.
    """

    @staticmethod
    def forward(ctx: Any, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("a PyLayer must define forward")

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        raise NotImplementedError("a PyLayer must define backward")

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        arguments, context = [*args, *kwargs.values()], PyLayerContext()
        inputs = _tensors_in(arguments)
        is_recorded = is_grad_enabled() and not all(x.stop_gradient for x in inputs)
        if is_recorded and _C.is_tracing():
            if not export.is_active:
                raise _C.TracedValueError(f"{cls.__name__}: a PyLayer's backward cannot be traced")
            warnings.warn(
                f"{cls.__name__} is saved without its backward, so it will pass no gradient",
                stacklevel=2,
            )
            is_recorded = False
        versions = {id(x): x.inplace_version for x in inputs} if is_recorded else {}
        with no_grad():
            returned = cls.forward(context, *args, **kwargs)
        outputs = _tensors_in(returned)
        if not outputs:
            raise ValueError(f"{cls.__name__}.forward must return at least one Tensor")
        if not is_recorded:
            return _mapped(lambda x: x.detach() if isinstance(x, Tensor) else x, returned)

        results = list(returned) if isinstance(returned, (list, tuple)) else [returned]
        backward = _Backward(cls, context, arguments, results)
        recorded = _C.record(cls.__name__, inputs, outputs, backward, context.materialize_grads)
        constant, apart = (
            {*map(id, context.non_differentiable)},
            {*map(id, context.not_inplace_tensors)},
        )
        became = {}
        for i, x in enumerate(outputs):
            if id(x) in constant:
                recorded[i] = recorded[i].detach()
            elif id(x) not in versions:
                became[id(x)] = recorded[i]
            elif id(x) not in apart and x.inplace_version != versions[id(x)]:
                x._assign(recorded[i])
                recorded[i], versions[id(x)] = x, x.inplace_version
                became[id(x)] = x
        context._keep(became)
        each = iter(recorded)
        return _mapped(lambda x: next(each) if isinstance(x, Tensor) else x, returned)


def once_differentiable(backward: _Function) -> _Function:
    """Decorates a `backward` whose own ops are not to be recorded."""
    return no_grad(backward)
