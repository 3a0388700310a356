"""Parameters. Pickles of them name this module, its class and `_restore`."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from proa._C import Tensor, Untraced, call_on, dtype, ops
from proa.framework import unique_name
from proa.framework.dtypes import DTypeLike, to_dtype

if TYPE_CHECKING:
    from proa.regularizer import WeightDecayRegularizer


class Parameter(Tensor):
    """A tensor that a Layer owns and an optimizer updates. It is concrete in every mode."""

    # What `initialize` runs. It is set only for a parameter that was made under `LazyGuard`.
    _init_func: Callable[[Tensor, None], object] | None = None

    def __init__(
        self,
        data: Tensor | Sequence[int] | None = None,
        requires_grad: Any = True,
        *,
        name: str | None = None,
        trainable: bool = True,
        **settings: Any,
    ) -> None:
        """Shares the elements of `data`, or is empty. As `EagerParamBase(shape, dtype)` it is
        zeros. `settings` become attributes, such as `need_clip`."""
        shape, kind = settings.pop("shape", data), settings.pop("dtype", requires_grad)
        if not isinstance(data, Tensor) and not isinstance(kind, bool):
            data, requires_grad = _zeros(shape, kind), True
        elif shape is None:
            data = _zeros([0], dtype.float32)
        if not isinstance(data, Tensor):
            raise TypeError(f"a Parameter is made from a Tensor, not a {type(data).__name__}")
        if data._is_traced:
            raise ValueError("a Parameter needs elements, and a value in a Program has none")
        super().__init__(data)
        self.name = name or unique_name.generate("_eager_param_base")
        self.stop_gradient = not (requires_grad and trainable)
        self.persistable = True
        self.optimize_attr: dict[str, float] = {"learning_rate": 1.0}
        self.regularizer: WeightDecayRegularizer | None = None
        self.do_model_average = True
        self.need_clip = True
        self.is_distributed = False
        for key, value in settings.items():
            setattr(self, key, value)

    @classmethod
    def from_tensor(cls, tensor: Tensor, **settings: Any) -> Parameter:
        """A parameter on the elements of `tensor`."""
        if settings.get("process_mesh") is not None:
            raise NotImplementedError("from_tensor: proa has no distributed tensors")
        return cls(tensor, **settings)

    def set_init_func(self, function: Callable[[Tensor, None], object]) -> None:
        """Leaves the parameter uninitialized until it is written, as `initialize` does."""
        self._init_func = function
        self._blank = self.data_ptr(), self.inplace_version

    def initialize(self) -> None:
        """Runs the initializer that `LazyGuard` put off."""
        if self._init_func is None:
            raise AssertionError(f"{self.name} has no initializer that has yet to run")
        self._init_func(self, None)
        del self._init_func, self._blank

    def _is_initialized(self) -> bool:
        waits = self._init_func is not None and self._blank == (
            self.data_ptr(),
            self.inplace_version,
        )
        return not waits and super()._is_initialized()

    @property
    def trainable(self) -> bool:
        return not self.stop_gradient

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        if not isinstance(trainable, bool):
            raise ValueError(f"trainable must be a bool, not {trainable!r}")
        self.stop_gradient = not trainable

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"

    def __str__(self) -> str:
        return repr(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Parameter:
        # Optimizers key their state by name, so a copy needs its own.
        name = self.name + unique_name.generate("_deepcopy")
        twin = memo[id(self)] = call_on(
            self._gpu, _restore, type(self), self.numpy(), name, self.trainable
        )
        twin.__dict__.update(copy.deepcopy(self.__dict__, memo))
        if twin._init_func is not None and not self._is_initialized():
            twin.set_init_func(twin._init_func)
        return twin

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return _restore, (type(self), self.numpy(), self.name, self.trainable), self.__dict__


def _zeros(shape: Any, kind: DTypeLike | None) -> Tensor:
    if shape is None or kind is None or any(size < 0 for size in shape):
        raise ValueError(f"a Parameter needs a known shape and a dtype, not {shape} and {kind}")
    with Untraced():
        return ops.full(shape=[*map(int, shape)], value=0, dtype=to_dtype(kind))


def _restore(kind: type[Parameter], array: Any, name: str, trainable: bool) -> Parameter:
    parameter = kind.__new__(kind)
    Parameter.__init__(parameter, Tensor(array), name=name, trainable=trainable)
    return parameter
