"""Adam, and what it shares with AdamW."""

from collections.abc import Iterable
from typing import Any

from proa._C import Tensor, ops
from proa.optimizer._rule import Moments
from proa.optimizer.optimizer import Clip, Decay, Rate

Setting = float | Tensor


class AdamBase(Moments):
    _moment2_acc_max_str = "moment2_max"
    _amsgrad: bool
    _lazy_mode: bool

    def _add_moments_pows(self, p: Tensor) -> None:
        if self._lazy_mode and getattr(self._owners.get(p, p), "_is_sparse_table", False):
            raise NotImplementedError(
                f"lazy_mode needs a sparse gradient for {p.name}, and proa's are dense"
            )
        super()._add_moments_pows(p)
        if self._amsgrad:
            self._add(self._moment2_acc_max_str, p)

    def _run(
        self,
        op: Any,
        parameter: Tensor,
        weights: Tensor,
        grad: Tensor,
        rate: Tensor,
        **attributes: float,
    ) -> None:
        mean, square, power1, power2 = self._moments(parameter)
        peak = None
        if self._amsgrad:
            peak = self._get_accumulator_master(self._moment2_acc_max_str, parameter)
            attributes["amsgrad"] = True
        targets = weights, mean, square, peak, power1, power2
        inputs = weights, grad, rate, mean, square, peak, power1, power2
        beta1, beta2, epsilon = self._beta1, self._beta2, self._epsilon
        # A number is quicker as an attribute. A tensor is an input, which a Program reads anew.
        if isinstance(beta1, Tensor) or isinstance(beta2, Tensor) or isinstance(epsilon, Tensor):
            op.into(targets, *inputs, None, None, beta1, beta2, epsilon, **attributes)
        else:
            op.into(targets, *inputs, beta1=beta1, beta2=beta2, epsilon=epsilon, **attributes)


class Adam(AdamBase):
    """Steps by the running mean of each gradient over the root of its running mean square, or with
    `amsgrad`, of the largest of those so far. A setting that is a tensor is read at each step."""

    type = "adam"

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: Setting = 0.9,
        beta2: Setting = 0.999,
        epsilon: Setting = 1e-8,
        parameters: Iterable[Any] | None = None,
        weight_decay: Decay = None,
        grad_clip: Clip = None,
        lazy_mode: bool = False,
        multi_precision: bool = False,
        use_multi_tensor: bool = False,
        amsgrad: bool = False,
        name: str | None = None,
    ) -> None:
        self._amsgrad = bool(amsgrad)
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            name,
            multi_precision,
            beta1=beta1,
            beta2=beta2,
            epsilon=epsilon,
            lazy_mode=lazy_mode,
        )

    def _update(self, parameter: Tensor, weights: Tensor, grad: Tensor, rate: Tensor) -> None:
        self._run(ops.adam, parameter, weights, grad, rate)
