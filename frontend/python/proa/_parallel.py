"""Data parallelism, for what it does in one process."""

import contextlib
from collections.abc import Mapping
from typing import Any

from proa import distributed
from proa._C import Tensor
from proa.nn.layer.layers import Layer


class DataParallel(Layer):
    """Calls the layer that it wraps, and shares that layer's checkpoints.

    One process has no gradients to exchange, so the buffer sizes and `find_unused_parameters`,
    which tune the exchange, change nothing.
    """

    def __init__(
        self,
        layers: Layer,
        strategy: Any = None,
        comm_buffer_size: int = 25,
        last_comm_buffer_size: int = 1,
        find_unused_parameters: bool = False,
        group: Any = None,
    ) -> None:
        if not isinstance(layers, Layer):
            raise TypeError(f"DataParallel wraps a Layer, not a {type(layers).__name__}")
        for name, given in (("strategy", strategy), ("group", group)):
            if given is not None and getattr(given, "nranks", None) != 1:
                raise NotImplementedError(f"DataParallel: {name} must be for one process")
        distributed.init_parallel_env()
        super().__init__(f"{layers.full_name()}_data_parallel")
        self._layers = layers
        self.find_unused_parameters = find_unused_parameters

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        return self._layers(*inputs, **kwargs)

    def no_sync(self) -> contextlib.AbstractContextManager[None]:
        """Inside it, gradients stay in this process, as they do anyway."""
        return contextlib.nullcontext()

    def scale_loss(self, loss: Tensor) -> Tensor:
        """The loss divided by the number of processes."""
        return loss

    def apply_collective_grads(self) -> None:
        """Sums each gradient over the processes, which leaves it as it is."""

    def state_dict(self, *args: Any, **kwargs: Any) -> dict[str, Tensor]:
        return self._layers.state_dict(*args, **kwargs)

    def set_state_dict(
        self, state_dict: Mapping[str, Any], use_structured_name: bool = True
    ) -> tuple[list[str], list[str]]:
        return self._layers.set_state_dict(state_dict, use_structured_name)

    set_dict = set_state_dict
    load_dict = set_state_dict
