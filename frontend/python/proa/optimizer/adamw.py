"""Adam with decoupled weight decay."""

from collections.abc import Callable, Iterable
from typing import Any

from proa._C import Tensor, ops
from proa.optimizer._accumulators import Group
from proa.optimizer.adam import AdamBase, Setting
from proa.optimizer.optimizer import Clip, Rate
from proa.regularizer import WeightDecayRegularizer
from proa.tensor._arguments import converted


class AdamW(AdamBase):
    """Adam whose weight decay shrinks the parameter itself, and does not pass through the moments.

    `apply_decay_param_fun` is given a parameter's name, and says whether it decays. `lr_ratio` is
    given a parameter, and returns a factor for its rate. The moments of a half parameter are
    float32 even with `use_lowprecision_moment`.
    """

    type = "adamw"
    _weight_decay: Setting

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: Setting = 0.9,
        beta2: Setting = 0.999,
        epsilon: Setting = 1e-8,
        parameters: Iterable[Any] | None = None,
        weight_decay: Setting = 0.01,
        use_lowprecision_moment: bool = False,
        lr_ratio: Callable[[Tensor], float] | None = None,
        apply_decay_param_fun: Callable[[str], bool] | None = None,
        grad_clip: Clip = None,
        lazy_mode: bool = False,
        multi_precision: bool = False,
        amsgrad: bool = False,
        name: str | None = None,
    ) -> None:
        if not isinstance(weight_decay, (int, float, Tensor)):
            raise TypeError(f"AdamW's weight_decay must be a number, not {weight_decay!r}")
        self._amsgrad = bool(amsgrad)
        self._lr_ratio, self._apply_decay_param_fun = lr_ratio, apply_decay_param_fun
        self._params_name: set[str] = set()  # For subclasses to note what they have decayed.
        super().__init__(
            learning_rate,
            parameters,
            None,
            grad_clip,
            name,
            multi_precision,
            weight_decay=weight_decay,
            beta1=beta1,
            beta2=beta2,
            epsilon=epsilon,
            lazy_mode=lazy_mode,
        )

    def _regularization_of(self, group: Group) -> WeightDecayRegularizer | None:
        return self.regularization

    def _ask(self, parameter: Tensor) -> tuple[bool, float]:
        chooses = self._apply_decay_param_fun
        decays = chooses is None or bool(chooses(parameter.name))
        return decays, self._lr_ratio(parameter) if self._lr_ratio else 1.0

    def _update(self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor) -> None:
        decays, ratio = self._answer(parameter)
        coeff = self._weight_decay if decays else 0.0
        if isinstance(coeff, Tensor):  # The op takes a number, which a Program would keep.
            ops.scale.into([weights], weights, 1 - rate * ratio * converted(coeff, rate.dtype))
            coeff = 0.0
        self._run(ops.adamw, parameter, weights, grad, rate, coeff=coeff, lr_ratio=ratio)
