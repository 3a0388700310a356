"""Parameters. Pickles of them name this module, its class and `_restore`."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

from proa._C import Tensor, call_on
from proa.framework import unique_name

if TYPE_CHECKING:
    from proa.regularizer import WeightDecayRegularizer


class Parameter(Tensor):
    """A tensor that a Layer owns and an optimizer updates. It is concrete in every mode."""

    def __init__(
        self,
        data: Tensor,
        requires_grad: bool = True,
        *,
        name: str | None = None,
        trainable: bool = True,
    ) -> None:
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
        return twin

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return _restore, (type(self), self.numpy(), self.name, self.trainable), self.__dict__


def _restore(kind: type[Parameter], array: Any, name: str, trainable: bool) -> Parameter:
    parameter = kind.__new__(kind)
    Parameter.__init__(parameter, Tensor(array), name=name, trainable=trainable)
    return parameter
