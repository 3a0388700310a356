"""Loss scaling, which keeps small float16 gradients from rounding to zero."""

import enum
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from proa._C import Tensor, ops, to_tensor
from proa.amp.auto_cast import amp_global_state, has_effect, in_static_mode
from proa.framework.grad_mode import no_grad


class OptimizerState(enum.Enum):
    """How far an optimizer has come since the scaler's last update."""

    INIT = 0
    UNSCALED = 1
    STEPPED = 2


class AmpScaler:
    """Multiplies the loss by a scale, and divides the gradients by it again.

    A step whose gradients are not finite is skipped. The scale is multiplied by `decr_ratio` after
    `decr_every_n_nan_or_inf` of those in a row, and by `incr_ratio` after `incr_every_n_steps` good
    ones. On the CPU it does nothing, as `auto_cast` does nothing there.
    """

    _scale: Tensor

    def __init__(
        self,
        enable: bool = True,
        init_loss_scaling: float = 2.0**15,
        incr_ratio: float = 2.0,
        decr_ratio: float = 0.5,
        incr_every_n_steps: int = 1000,
        decr_every_n_nan_or_inf: int = 1,
        use_dynamic_loss_scaling: bool = True,
    ) -> None:
        if enable and in_static_mode():
            raise NotImplementedError("GradScaler works in eager mode, and not in a Program")
        if enable and not has_effect():
            warnings.warn("GradScaler has no effect on the CPU", stacklevel=2)
            enable = False
        self._enable = enable
        self._use_dynamic_loss_scaling = enable and use_dynamic_loss_scaling
        self.set_init_loss_scaling(init_loss_scaling if enable else 1.0)
        self.set_incr_ratio(incr_ratio if enable else 2.0)
        self.set_decr_ratio(decr_ratio if enable else 0.5)
        self._incr_every_n_steps = incr_every_n_steps
        self._decr_every_n_nan_or_inf = decr_every_n_nan_or_inf
        self._incr_count = self._decr_count = 0
        # By each optimizer's id, since the last update.
        self._states: dict[int, OptimizerState] = {}
        self._overflowed: set[int] = set()
        self._cache_found_inf = False  # Whether the latest step was skipped. Trainers read it.

    def scale(self, var: Tensor) -> Tensor:
        """The loss to call `backward` on. A half loss becomes float32, which can hold it."""
        if not isinstance(var, Tensor):
            raise TypeError(f"scale takes a Tensor, not {type(var).__name__}")
        if self._use_dynamic_loss_scaling and amp_global_state().amp_dtype == "bfloat16":
            warnings.warn("bfloat16 needs no loss scaling, so GradScaler is off", stacklevel=2)
            self._enable = self._use_dynamic_loss_scaling = False
            self.set_init_loss_scaling(1.0)
        return var * self._scale if self._enable else var

    def _unscale(self, optimizer: Any) -> None:
        if not self._enable:
            return
        if state := self._states.get(id(optimizer)):
            last = "unscale_" if state is OptimizerState.UNSCALED else "step"
            raise RuntimeError(f"unscale_() cannot follow {last}() until update() has been called")
        listed = optimizer._parameter_list
        parameters = [
            p for each in listed for p in (each["params"] if isinstance(each, dict) else [each])
        ]
        # A parameter that is listed twice is still divided once.
        grads = [p.grad for p in {id(p): p for p in parameters}.values() if p.grad is not None]
        self._overflowed.discard(id(optimizer))
        if grads:
            with no_grad():
                _, overflowed = ops.check_finite_and_unscale.into([grads], grads, self._scale)
            if overflowed:
                self._overflowed.add(id(optimizer))
        self._states[id(optimizer)] = OptimizerState.UNSCALED

    def _step(self, optimizer: Any, step: Callable[[], Any]) -> Any:
        if not self._enable:
            return step()
        if self._states.get(id(optimizer)) is OptimizerState.STEPPED:
            raise RuntimeError("step() has already been called since the last update()")
        if id(optimizer) not in self._states:
            self._unscale(optimizer)
        self._cache_found_inf = id(optimizer) in self._overflowed
        result = (None, None) if self._cache_found_inf else step()
        self._states[id(optimizer)] = OptimizerState.STEPPED
        if not self._use_dynamic_loss_scaling:  # Then no one has to call `update`.
            del self._states[id(optimizer)]
        return result

    def _update(self) -> None:
        overflowed = bool(self._overflowed)
        self._states.clear()
        self._overflowed.clear()
        if not self._use_dynamic_loss_scaling:
            return
        self._incr_count = 0 if overflowed else self._incr_count + 1
        self._decr_count = self._decr_count + 1 if overflowed else 0
        if self._decr_count >= self._decr_every_n_nan_or_inf:
            self._scale, self._decr_count = self._scale * self._decr_ratio, 0
        elif self._incr_count >= self._incr_every_n_steps:
            grown, self._incr_count = self._scale * self._incr_ratio, 0
            if ops.isfinite(grown):  # An infinite scale could never come down again.
                self._scale = grown

    def minimize(self, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        """Unscales, calls the optimizer's `minimize` if all is finite, and updates the scale."""
        result = self._step(optimizer, lambda: optimizer.minimize(*args, **kwargs))
        self._update()
        return result

    def is_enable(self) -> bool:
        return self._enable

    def is_use_dynamic_loss_scaling(self) -> bool:
        return self._use_dynamic_loss_scaling

    def get_init_loss_scaling(self) -> float:
        return self._init_loss_scaling

    def set_init_loss_scaling(self, new_init_loss_scaling: float) -> None:
        self._init_loss_scaling = new_init_loss_scaling
        self._scale = to_tensor(np.array([new_init_loss_scaling], np.float32))

    def get_incr_ratio(self) -> float:
        return self._incr_ratio

    def set_incr_ratio(self, new_incr_ratio: float) -> None:
        if not new_incr_ratio > 1:
            raise AssertionError(f"incr_ratio must be above 1, but is {new_incr_ratio}")
        self._incr_ratio = new_incr_ratio

    def get_decr_ratio(self) -> float:
        return self._decr_ratio

    def set_decr_ratio(self, new_decr_ratio: float) -> None:
        if not new_decr_ratio < 1:
            raise AssertionError(f"decr_ratio must be below 1, but is {new_decr_ratio}")
        self._decr_ratio = new_decr_ratio

    def get_incr_every_n_steps(self) -> int:
        return self._incr_every_n_steps

    def set_incr_every_n_steps(self, new_incr_every_n_steps: int) -> None:
        self._incr_every_n_steps = new_incr_every_n_steps

    def get_decr_every_n_nan_or_inf(self) -> int:
        return self._decr_every_n_nan_or_inf

    def set_decr_every_n_nan_or_inf(self, new_decr_every_n_nan_or_inf: int) -> None:
        self._decr_every_n_nan_or_inf = new_decr_every_n_nan_or_inf

    def state_dict(self) -> dict[str, Any]:
        """Empty if it is off."""
        if not self._enable:
            return {}
        return {"scale": self._scale.numpy(), **{key: getattr(self, f"_{key}") for key in _SAVED}}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        if not self._enable:
            return
        if missing := [key for key in ("scale", *_SAVED) if key not in state_dict]:
            raise RuntimeError(
                f"the state lacks {', '.join(missing)}; was it saved by a scaler that was off?"
            )
        self.set_init_loss_scaling(float(state_dict["scale"][0]))
        for key in _SAVED:
            setattr(self, f"_{key}", state_dict[key])


_SAVED = (
    "incr_ratio", "decr_ratio", "incr_every_n_steps", "decr_every_n_nan_or_inf", "incr_count",
    "decr_count", "use_dynamic_loss_scaling",
)  # fmt: skip


class GradScaler(AmpScaler):
    """`scaler.scale(loss).backward()`, then `scaler.step(optimizer)` and `scaler.update()`."""

    def __init__(
        self,
        enable: bool = True,
        init_loss_scaling: float = 2.0**16,
        incr_ratio: float = 2.0,
        decr_ratio: float = 0.5,
        incr_every_n_steps: int = 2000,
        decr_every_n_nan_or_inf: int = 1,
        use_dynamic_loss_scaling: bool = True,
    ) -> None:
        super().__init__(
            enable,
            init_loss_scaling,
            incr_ratio,
            decr_ratio,
            incr_every_n_steps,
            decr_every_n_nan_or_inf,
            use_dynamic_loss_scaling,
        )

    def unscale_(self, optimizer: Any) -> None:
        """Divides the gradients now, so that they can be read or clipped before `step`."""
        self._unscale(optimizer)

    def step(self, optimizer: Any) -> None:
        """Unscales if that is yet to do, and steps unless a gradient is not finite."""
        self._step(optimizer, optimizer.step)

    def update(self) -> None:
        """Adjusts the scale. Call it once, after every optimizer has stepped."""
        self._update()
