"""The callbacks that steer training, and the set that a Model uses."""

import math
import os
import warnings
from collections.abc import Sequence
from typing import Any

from proa.hapi._callback import Callback as Callback
from proa.hapi._callback import CallbackList as CallbackList
from proa.hapi._callback import Logs, logged_number
from proa.hapi._reporting import ProgBarLogger as ProgBarLogger
from proa.hapi._reporting import VisualDL as VisualDL
from proa.hapi._reporting import WandbCallback as WandbCallback
from proa.optimizer import lr


class ModelCheckpoint(Callback):
    """Saves to `<save_dir>/<epoch>` every `save_freq` epochs, and last to `<save_dir>/final`."""

    def __init__(self, save_freq: int = 1, save_dir: str | None = None) -> None:
        super().__init__()
        if save_dir and save_freq < 1:
            raise ValueError(f"save_freq must be positive, but is {save_freq}")
        self.save_freq, self.save_dir = save_freq, save_dir

    def _save(self, name: str) -> None:
        if self.model is not None and self.save_dir:
            self.model.save(path := os.path.join(self.save_dir, name))
            print(f"Saved a checkpoint at {os.path.abspath(path)}")

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        if self.save_dir and epoch % self.save_freq == 0:
            self._save(str(epoch))

    def on_train_end(self, logs: Logs = None) -> None:
        self._save("final")


class LRScheduler(Callback):
    """Steps the optimizer's scheduler, if it has one, after each batch or after each epoch."""

    def __init__(self, by_step: bool = True, by_epoch: bool = False) -> None:
        super().__init__()
        if by_step and by_epoch:
            raise ValueError("by_epoch needs by_step=False")
        self.by_step, self.by_epoch = by_step, by_epoch

    def _step(self) -> None:
        rate = getattr(self.model._optimizer, "_learning_rate", None)
        if isinstance(rate, lr.LRScheduler):
            rate.step()

    def on_train_batch_end(self, step: int, logs: Logs = None) -> None:
        if self.by_step:
            self._step()

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        if self.by_epoch:
            self._step()


class _Watcher(Callback):
    """Follows the loss or a metric from one evaluation to the next."""

    def __init__(
        self, monitor: str, mode: str, min_delta: float, patience: int, verbose: int
    ) -> None:
        super().__init__()
        if mode not in ("auto", "min", "max"):
            warnings.warn(f'mode is "min", "max" or "auto", so {mode!r} is "auto"', stacklevel=3)
            mode = "auto"
        self.monitor, self.mode, self.min_delta = monitor, mode, abs(min_delta)
        self.patience, self.verbose = patience, verbose
        self._sign = 1 if mode == "max" or (mode == "auto" and "acc" in monitor) else -1
        self._worst = -self._sign * math.inf

    def _current(self, logs: Logs) -> float | None:
        if self.monitor not in (logs or {}):
            name = type(self).__name__
            warnings.warn(f"{name}: {self.monitor!r} is not the loss or a metric", stacklevel=2)
        return logged_number(logs, self.monitor)

    def _improves(self, current: float, best: float) -> bool:
        return self._sign * (current - best) > self.min_delta


class EarlyStopping(_Watcher):
    """Ends `fit` once `patience` evaluations in a row (at least one) have not bettered `monitor` by
    `min_delta`. In "auto" mode, more is better if its name has "acc". The best so far is saved as
    `best_model` in fit's `save_dir`."""

    def __init__(
        self,
        monitor: str = "loss",
        mode: str = "auto",
        patience: int = 0,
        verbose: int = 1,
        min_delta: float = 0,
        baseline: float | None = None,
        save_best_model: bool = True,
    ) -> None:
        super().__init__(monitor, mode, min_delta, patience, verbose)
        self.baseline, self.save_best_model = baseline, save_best_model
        self.save_dir: str | None = None
        self._reset()

    def _reset(self) -> None:
        self.best_value = self._worst if self.baseline is None else self.baseline
        self.wait_epoch, self.stopped_epoch = 0, 0

    def on_train_begin(self, logs: Logs = None) -> None:
        self._reset()

    def on_eval_end(self, logs: Logs = None) -> None:
        if (current := self._current(logs)) is None:
            return
        self.stopped_epoch += 1
        if self._improves(current, self.best_value):
            self.best_value, self.wait_epoch = current, 0
            if self.save_best_model and self.save_dir is not None:
                self.model.save(os.path.join(self.save_dir, "best_model"))
            return
        self.wait_epoch += 1
        if self.wait_epoch >= self.patience:
            self.model.stop_training = True
            if self.verbose:
                print(f"Stopping early: {self.monitor} has not bettered {self.best_value:.4g}")


class ReduceLROnPlateau(_Watcher):
    """Multiplies the learning rate, which must be a number, by `factor` once `patience` evaluations
    have not bettered `monitor`. It then rests for `cooldown` of them."""

    def __init__(
        self,
        monitor: str = "loss",
        factor: float = 0.1,
        patience: int = 10,
        verbose: int = 1,
        mode: str = "auto",
        min_delta: float = 1e-4,
        cooldown: int = 0,
        min_lr: float = 0,
    ) -> None:
        super().__init__(monitor, mode, min_delta, patience, verbose)
        if factor >= 1:
            raise ValueError(f"factor must be less than 1, but is {factor}")
        self.factor, self.cooldown, self.min_lr = factor, cooldown, min_lr
        self._reset()

    def _reset(self) -> None:
        self.best, self.wait, self.cooldown_counter = self._worst, 0, 0

    def in_cooldown(self) -> bool:
        return self.cooldown_counter > 0

    def on_train_begin(self, logs: Logs = None) -> None:
        self._reset()

    def on_eval_end(self, logs: Logs = None) -> None:
        if (current := self._current(logs)) is None:
            return
        rate = getattr(self.model._optimizer, "_learning_rate", None)
        if not isinstance(rate, int | float):
            warnings.warn("ReduceLROnPlateau needs a learning rate that is a number", stacklevel=2)
            return
        if self.in_cooldown():
            self.cooldown_counter, self.wait = self.cooldown_counter - 1, 0
        if self._improves(current, self.best):
            self.best, self.wait = current, 0
        elif not self.in_cooldown():
            self.wait += 1
            if self.wait >= self.patience and rate > self.min_lr:
                self.model._optimizer.set_lr(lower := max(rate * self.factor, float(self.min_lr)))
                self.cooldown_counter, self.wait = self.cooldown, 0
                if self.verbose:
                    print(f"ReduceLROnPlateau: the learning rate is now {lower:g}")


def config_callbacks(
    callbacks: Callback | Sequence[Callback] | None = None,
    model: Any = None,
    batch_size: int | None = None,
    epochs: int | None = None,
    steps: int | None = None,
    log_freq: int = 2,
    verbose: int = 2,
    save_freq: int = 1,
    save_dir: str | None = None,
    metrics: Sequence[str] | None = None,
    mode: str = "train",
) -> CallbackList:
    """The user's callbacks, with a ProgBarLogger, a ModelCheckpoint and an LRScheduler where they
    have none of that kind."""
    chosen = (
        list(callbacks) if isinstance(callbacks, Sequence) else [callbacks] if callbacks else []
    )

    def lacks(kind: type[Callback]) -> bool:
        return not any(isinstance(each, kind) for each in chosen)

    if verbose and lacks(ProgBarLogger):
        chosen.insert(0, ProgBarLogger(log_freq, verbose))
    if lacks(ModelCheckpoint):
        chosen.append(ModelCheckpoint(save_freq, save_dir))
    if lacks(LRScheduler):
        chosen.append(LRScheduler())
    for each in chosen:
        if isinstance(each, EarlyStopping) and save_dir is not None:
            each.save_dir = save_dir
    names = [] if mode == "test" else list(metrics or ())
    made = CallbackList(chosen)
    made.set_model(model)
    made.set_params(
        {
            "batch_size": batch_size,
            "epochs": epochs,
            "steps": steps,
            "verbose": verbose,
            "metrics": names,
        }
    )
    return made
