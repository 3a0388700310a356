"""The mixed precision that `Model.prepare` is asked for."""

import contextlib
from collections.abc import Mapping
from typing import Any

from proa import amp
from proa._C import Tensor, current_gpu
from proa.nn import Layer

_LISTS = ("custom_white_list", "custom_black_list")
_SCALING = (
    "init_loss_scaling",
    "incr_ratio",
    "decr_ratio",
    "incr_every_n_steps",
    "decr_every_n_nan_or_inf",
    "use_dynamic_loss_scaling",
)


class Precision:
    """`configs` is a level, or a dict with a "level" (by default "O1"), auto_cast's custom lists
    and GradScaler's arguments."""

    def __init__(self, configs: str | Mapping[str, Any] | None = None) -> None:
        options: dict[str, Any] = (
            dict(configs) if isinstance(configs, Mapping) else {"level": configs or "O0"}
        )
        self._level = options.pop("level", "O1" if configs else "O0")
        if self._level not in ("O0", "O1", "O2"):
            raise ValueError(f'amp_configs: the level is "O0", "O1" or "O2", not {self._level!r}')
        self._lists = {key: options.pop(key) for key in _LISTS if key in options}
        if self._level != "O0" and (unknown := sorted(options.keys() - _SCALING)):
            raise ValueError(f"amp_configs takes {('level', *_LISTS, *_SCALING)}, not {unknown}")
        self.scaler = None if self._level == "O0" else amp.GradScaler(**options)

    def decorate(self, network: Layer, optimizer: Any) -> None:
        """As in Paddle, the parameters are halved only on a GPU."""
        if self._level == "O2" and current_gpu() is not None:
            amp.decorate(network, optimizer, level="O2")

    def casting(self, is_training: bool) -> contextlib.AbstractContextManager[Any]:
        """Evaluation is in full precision, unless the parameters may have been halved."""
        if self._level == "O2" or (self._level == "O1" and is_training):
            return amp.auto_cast(level=self._level, **self._lists)
        return contextlib.nullcontext()

    def backward(self, loss: Tensor) -> None:
        (loss if self.scaler is None else self.scaler.scale(loss)).backward()

    def step(self, optimizer: Any) -> None:
        if self.scaler is None:
            optimizer.step()
        else:
            self.scaler.step(optimizer)
            self.scaler.update()
