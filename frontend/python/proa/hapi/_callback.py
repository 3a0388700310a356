"""What a callback is, and how a Model calls many."""

import numbers
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

Logs: TypeAlias = dict[str, Any] | None


def logged_number(logs: Logs, name: str) -> float | None:
    """Of a list, such as the losses, the first."""
    value = (logs or {}).get(name)
    value = value[0] if isinstance(value, list | tuple) and value else value
    return float(value) if isinstance(value, numbers.Real) else None


class Callback:
    """A subclass overrides the methods for the moments that it cares about.

    After a batch, `logs` has its "step" and "batch_size", its "loss" as a list, and each metric so
    far under its name. `params` has "epochs", "steps", "batch_size", "verbose" and the names of the
    "metrics". Setting `self.model.stop_training` ends `fit` after the epoch.
    """

    model: Any = None

    def __init__(self) -> None:
        self.params: dict[str, Any] = {}

    def set_params(self, params: dict[str, Any]) -> None:
        self.params = params

    def set_model(self, model: Any) -> None:
        self.model = model

    def on_train_begin(self, logs: Logs = None) -> None:
        """Before training."""

    def on_train_end(self, logs: Logs = None) -> None:
        """After training."""

    def on_eval_begin(self, logs: Logs = None) -> None:
        """Before an evaluation. `logs` has its "steps", and the names of its "metrics"."""

    def on_eval_end(self, logs: Logs = None) -> None:
        """After an evaluation."""

    def on_predict_begin(self, logs: Logs = None) -> None:
        """Before prediction. `logs` has its "steps"."""

    def on_predict_end(self, logs: Logs = None) -> None:
        """After prediction."""

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        """Before a pass through the training data."""

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        """After a pass through the training data, and before its evaluation."""

    def on_train_batch_begin(self, step: int, logs: Logs = None) -> None:
        """Before a batch of training."""

    def on_train_batch_end(self, step: int, logs: Logs = None) -> None:
        """After a batch of training."""

    def on_eval_batch_begin(self, step: int, logs: Logs = None) -> None:
        """Before a batch of evaluation."""

    def on_eval_batch_end(self, step: int, logs: Logs = None) -> None:
        """After a batch of evaluation."""

    def on_predict_batch_begin(self, step: int, logs: Logs = None) -> None:
        """Before a batch of prediction."""

    def on_predict_batch_end(self, step: int, logs: Logs = None) -> None:
        """After a batch of prediction."""


class CallbackList:
    """Calls each of its callbacks in turn. A `mode` is "train", "eval" or "predict"."""

    def __init__(self, callbacks: Iterable[Callback] | None = None) -> None:
        self.callbacks = list(callbacks or ())

    def append(self, callback: Callback) -> None:
        self.callbacks.append(callback)

    def __iter__(self) -> Iterator[Callback]:
        return iter(self.callbacks)

    def _call(self, method: str, *arguments: Any) -> None:
        for callback in self.callbacks:
            getattr(callback, method)(*arguments)

    def set_params(self, params: dict[str, Any]) -> None:
        self._call("set_params", params)

    def set_model(self, model: Any) -> None:
        self._call("set_model", model)

    def on_begin(self, mode: str, logs: Logs = None) -> None:
        self._call(f"on_{mode}_begin", logs)

    def on_end(self, mode: str, logs: Logs = None) -> None:
        self._call(f"on_{mode}_end", logs)

    def on_epoch_begin(self, epoch: int | None = None, logs: Logs = None) -> None:
        self._call("on_epoch_begin", epoch, logs)

    def on_epoch_end(self, epoch: int | None = None, logs: Logs = None) -> None:
        self._call("on_epoch_end", epoch, logs)

    def on_batch_begin(self, mode: str, step: int | None = None, logs: Logs = None) -> None:
        self._call(f"on_{mode}_batch_begin", step, logs)

    def on_batch_end(self, mode: str, step: int | None = None, logs: Logs = None) -> None:
        self._call(f"on_{mode}_batch_end", step, logs)
