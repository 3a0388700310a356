"""Schedules for the learning rate. Call `step()` after each epoch, or after each batch."""

import bisect
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from proa import _missing
from proa._C import Tensor

__all__ = [
    "CosineAnnealingDecay",
    "CosineAnnealingWarmRestarts",
    "CyclicLR",
    "ExponentialDecay",
    "InverseTimeDecay",
    "LRScheduler",
    "LambdaDecay",
    "LinearLR",
    "LinearWarmup",
    "MultiStepDecay",
    "MultiplicativeDecay",
    "NaturalExpDecay",
    "NoamDecay",
    "OneCycleLR",
    "PiecewiseDecay",
    "PolynomialDecay",
    "ReduceOnPlateau",
    "StepDecay",
]


def _check_rate(learning_rate: object) -> None:
    if not isinstance(learning_rate, (int, float)):
        raise TypeError(f"learning_rate must be a float, not {learning_rate!r}")


def _check_function(lr_lambda: object) -> None:
    if not callable(lr_lambda):
        raise TypeError(f"lr_lambda must be a function, not {lr_lambda!r}")


def _check_decay(gamma: float) -> None:
    if gamma > 1:
        raise ValueError(f"gamma must not exceed 1, but is {gamma}")


class LRScheduler:
    """A subclass defines `get_lr`, and sets its own attributes before it calls this `__init__`."""

    def __init__(
        self, learning_rate: float = 0.1, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        _check_rate(learning_rate)
        if learning_rate < 0:
            raise ValueError(f"learning_rate must not be negative, but is {learning_rate}")
        self.base_lr = self.last_lr = float(learning_rate)
        self.last_epoch, self.verbose = last_epoch, verbose
        self.step()

    def __call__(self) -> float:
        return self.last_lr

    def get_lr(self) -> float:
        raise NotImplementedError(f"{type(self).__name__} must define get_lr")

    def step(self, epoch: int | None = None) -> None:
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        # A subclass whose `get_lr` goes on from `last_lr` may define this, for a jump to an epoch.
        closed_form = None if epoch is None else getattr(self, "_get_closed_form_lr", None)
        self.last_lr = (closed_form or self.get_lr)()
        if self.verbose:
            print(f"Epoch {self.last_epoch}: {type(self).__name__} set learning rate to {self()}.")

    def state_keys(self) -> None:
        self.keys = ["last_epoch", "last_lr"]

    def state_dict(self) -> dict[str, Any]:
        self.state_keys()
        state = {key: getattr(self, key) for key in self.keys if hasattr(self, key)}
        return {key: float(x) if isinstance(x, Tensor) else x for key, x in state.items()}

    def _check_state(self, state_dict: Mapping[str, Any]) -> None:
        self.state_keys()
        if missing := [key for key in self.keys if key not in state_dict]:
            raise RuntimeError(f"the scheduler's state lacks {', '.join(missing)}")

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        self._check_state(state_dict)
        vars(self).update({key: state_dict[key] for key in self.keys})

    set_dict = set_state_dict


class NoamDecay(LRScheduler):
    """Climbs for `warmup_steps`, and then is learning_rate / sqrt(d_model * epoch)."""

    def __init__(
        self,
        d_model: int,
        warmup_steps: int,
        learning_rate: float = 1.0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if d_model <= 0:
            raise ValueError(f"d_model must be positive, but is {d_model}")
        self.d_model, self.warmup_steps = d_model, warmup_steps
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        epoch = self.last_epoch
        shape = min(1 / math.sqrt(epoch or 1), epoch / math.pow(self.warmup_steps, 1.5))
        return self.base_lr / math.sqrt(self.d_model) * shape


class PiecewiseDecay(LRScheduler):
    """values[i] until the epoch reaches boundaries[i], and the last value after them all."""

    def __init__(
        self,
        boundaries: Sequence[int],
        values: Sequence[float],
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if not len(values) > len(boundaries) > 0:
            raise ValueError("there must be some boundaries, and one more value than those")
        self.boundaries, self.values = boundaries, values
        super().__init__(0.1, last_epoch, verbose)

    def get_lr(self) -> float:
        ahead = (i for i, boundary in enumerate(self.boundaries) if self.last_epoch < boundary)
        return self.values[next(ahead, -1)]


class NaturalExpDecay(LRScheduler):
    """learning_rate * exp(-gamma * epoch)."""

    def __init__(
        self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self.gamma = gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * math.exp(-self.gamma * self.last_epoch)


class InverseTimeDecay(LRScheduler):
    """learning_rate / (1 + gamma * epoch)."""

    def __init__(
        self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self.gamma = gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr / (1 + self.gamma * self.last_epoch)


class ExponentialDecay(LRScheduler):
    """learning_rate * gamma ** epoch."""

    def __init__(
        self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self.gamma = gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma**self.last_epoch


class StepDecay(LRScheduler):
    """Multiplies the rate by `gamma` every `step_size` epochs."""

    def __init__(
        self,
        learning_rate: float,
        step_size: int,
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if step_size < 1:
            raise ValueError("step_size must be positive")
        _check_decay(gamma)
        self.step_size, self.gamma = step_size, gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma ** (self.last_epoch // self.step_size)


class MultiStepDecay(LRScheduler):
    """Multiplies the rate by `gamma` at each of the `milestones`."""

    def __init__(
        self,
        learning_rate: float,
        milestones: Sequence[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if isinstance(milestones, str):
            raise TypeError(f"milestones must be a list of epochs, not {milestones!r}")
        _check_decay(gamma)
        if list(milestones) != sorted(set(milestones)):
            raise ValueError("milestones must increase")
        self.milestones, self.gamma = milestones, gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma ** bisect.bisect_right(self.milestones, self.last_epoch)


class LambdaDecay(LRScheduler):
    """learning_rate * lr_lambda(epoch)."""

    def __init__(
        self,
        learning_rate: float,
        lr_lambda: Callable[[int], float],
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        _check_function(lr_lambda)
        self.lr_lambda = lr_lambda
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.lr_lambda(self.last_epoch)


class MultiplicativeDecay(LRScheduler):
    """Multiplies the rate by `lr_lambda(epoch)` at each epoch."""

    def __init__(
        self,
        learning_rate: float,
        lr_lambda: Callable[[int], float],
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        _check_function(lr_lambda)
        self.lr_lambda = lr_lambda
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * math.prod(map(self.lr_lambda, range(1, self.last_epoch + 1)))


class PolynomialDecay(LRScheduler):
    """Falls to `end_lr` in `decay_steps`, as a power of the part that is left. With `cycle`, the
    end moves on by another `decay_steps` whenever it is passed."""

    def __init__(
        self,
        learning_rate: float,
        decay_steps: int,
        end_lr: float = 0.0001,
        power: float = 1.0,
        cycle: bool = False,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if decay_steps < 1:
            raise ValueError("decay_steps must be positive")
        self.decay_steps, self.end_lr, self.power, self.cycle = decay_steps, end_lr, power, cycle
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        cycles = max(math.ceil(self.last_epoch / self.decay_steps), 1) if self.cycle else 1
        left = max(1 - self.last_epoch / (self.decay_steps * cycles), 0)
        return (self.base_lr - self.end_lr) * math.pow(left, self.power) + self.end_lr


class CosineAnnealingDecay(LRScheduler):
    """Follows a cosine, which reaches `eta_min` after `T_max` epochs."""

    def __init__(
        self,
        learning_rate: float,
        T_max: int,
        eta_min: float = 0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if T_max < 1:
            raise ValueError("T_max must be positive")
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        height = (1 + math.cos(math.pi * self.last_epoch / self.T_max)) / 2
        return self.eta_min + (self.base_lr - self.eta_min) * height


class CosineAnnealingWarmRestarts(LRScheduler):
    """Falls along a cosine toward `eta_min`, and starts over. The first fall takes `T_0` epochs,
    and each takes `T_mult` times as long as the last. `step` may be given a fractional epoch."""

    def __init__(
        self,
        learning_rate: float,
        T_0: int,
        T_mult: int = 1,
        eta_min: float = 0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if not all(isinstance(each, int) and each > 0 for each in (T_0, T_mult)):
            raise ValueError(f"T_0 and T_mult must be positive integers, not {T_0} and {T_mult}")
        self.T_0, self.T_mult, self.eta_min = T_0, T_mult, eta_min
        super().__init__(learning_rate, last_epoch, verbose)

    def _locate(self, epoch: float) -> None:
        """Finds the length of the present fall, and how much of it is over."""
        self.T_i, self.T_cur = self.T_0, epoch % self.T_0 if self.T_mult == 1 else epoch
        while self.T_cur >= self.T_i:
            self.T_i, self.T_cur = self.T_i * self.T_mult, self.T_cur - self.T_i

    def get_lr(self) -> float:
        height = (1 + math.cos(math.pi * self.T_cur / self.T_i)) / 2
        return self.eta_min + (self.base_lr - self.eta_min) * height

    def step(self, epoch: float | None = None) -> None:
        epoch = max(self.last_epoch + 1, 0) if epoch is None else epoch
        if not 0 <= epoch < math.inf:
            raise ValueError(f"the epoch must be finite and not negative, but is {epoch}")
        self._locate(epoch)
        super().step(math.floor(epoch))


class LinearLR(LRScheduler):
    """Multiplies the rate by a factor that goes from `start_factor` to `end_factor` in a straight
    line, over `total_steps`."""

    def __init__(
        self,
        learning_rate: float,
        total_steps: int,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if not (0 < start_factor <= 1 and 0 <= end_factor <= 1):
            raise ValueError("start_factor must be in (0, 1], and end_factor in [0, 1]")
        if total_steps <= 0:
            raise ValueError(f"total_steps must be positive, but is {total_steps}")
        self.total_steps, self.start_factor, self.end_factor = total_steps, start_factor, end_factor
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        done = min(self.last_epoch / self.total_steps, 1)
        return self.base_lr * (self.start_factor + (self.end_factor - self.start_factor) * done)


class LinearWarmup(LRScheduler):
    """Climbs from start_lr to end_lr, and then follows `learning_rate`."""

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        warmup_steps: int,
        start_lr: float,
        end_lr: float,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if not isinstance(learning_rate, LRScheduler):
            _check_rate(learning_rate)
        self.learning_rate, self.warmup_steps = learning_rate, warmup_steps
        self.start_lr, self.end_lr = start_lr, end_lr
        super().__init__(start_lr, last_epoch, verbose)

    def get_lr(self) -> float:
        if self.last_epoch < self.warmup_steps:
            return (
                self.start_lr + (self.end_lr - self.start_lr) * self.last_epoch / self.warmup_steps
            )
        if not isinstance(self.learning_rate, LRScheduler):
            return self.learning_rate
        self.learning_rate.step(self.last_epoch - self.warmup_steps)
        return self.learning_rate()

    def state_dict(self) -> dict[str, Any]:
        state = super().state_dict()
        if isinstance(self.learning_rate, LRScheduler):
            state["LinearWarmup_LR"] = self.learning_rate.state_dict()
        return state

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        self._check_state(state_dict)
        if isinstance(self.learning_rate, LRScheduler):
            if "LinearWarmup_LR" not in state_dict:
                raise RuntimeError("the scheduler's state lacks LinearWarmup_LR")
            self.learning_rate.set_state_dict(state_dict["LinearWarmup_LR"])
        super().set_state_dict(state_dict)


class CyclicLR(LRScheduler):
    """Climbs from the base rate and falls back to it, over and over.

    The height is multiplied by `scale_fn` of the cycle's number, from 1, or of the step's if
    `scale_mode` is "iterations". Without `scale_fn`, `mode` chooses: "triangular" keeps the height,
    "triangular2" halves it each cycle, and "exp_range" multiplies it by `exp_gamma` each step.
    """

    def __init__(
        self,
        base_learning_rate: float,
        max_learning_rate: float,
        step_size_up: int,
        step_size_down: int | None = None,
        mode: str = "triangular",
        exp_gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.step_size_up = step_size_up
        self.step_size_down = step_size_up if step_size_down is None else step_size_down
        if min(self.step_size_up, self.step_size_down) < 1:
            raise ValueError("step_size_up and step_size_down must be positive")
        if max_learning_rate < 0:
            raise ValueError(f"max_learning_rate must not be negative, but is {max_learning_rate}")
        if scale_fn is None and mode not in ("triangular", "triangular2", "exp_range"):
            raise ValueError(f"mode must be triangular, triangular2 or exp_range, not {mode!r}")
        if scale_mode not in ("cycle", "iterations"):
            raise ValueError(f"scale_mode must be cycle or iterations, not {scale_mode!r}")
        self.max_lr, self.mode, self.gamma = float(max_learning_rate), mode, exp_gamma
        self.scale_fn, self.scale_mode = scale_fn, scale_mode
        super().__init__(base_learning_rate, last_epoch, verbose)

    def _scale(self, cycles_done: int) -> float:
        if self.scale_fn is not None:
            return self.scale_fn(cycles_done + 1 if self.scale_mode == "cycle" else self.last_epoch)
        if self.mode == "exp_range":
            return self.gamma**self.last_epoch
        return 0.5**cycles_done if self.mode == "triangular2" else 1.0

    def get_lr(self) -> float:
        period = self.step_size_up + self.step_size_down
        cycles_done, step = divmod(self.last_epoch, period)
        height = min(step / self.step_size_up, (period - step) / self.step_size_down)
        return self.base_lr + (self.max_lr - self.base_lr) * height * self._scale(cycles_done)


class OneCycleLR(LRScheduler):
    """Climbs from max_learning_rate / divide_factor for `phase_pct` of the steps, and then falls to
    end_learning_rate. With `three_phase` it first falls back to where it began, just as fast."""

    def __init__(
        self,
        max_learning_rate: float,
        total_steps: int,
        divide_factor: float = 25.0,
        end_learning_rate: float = 0.0001,
        phase_pct: float = 0.3,
        anneal_strategy: str = "cos",
        three_phase: bool = False,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if min(max_learning_rate, end_learning_rate) < 0:
            raise ValueError("max_learning_rate and end_learning_rate must not be negative")
        if total_steps < 1 or divide_factor <= 0:
            raise ValueError("total_steps and divide_factor must be positive")
        if not 0 <= phase_pct <= 1 or (three_phase and phase_pct >= 0.5):
            raise ValueError("phase_pct must be from 0 to 1, and below 0.5 with three_phase")
        if anneal_strategy not in ("cos", "linear"):
            raise ValueError(f"anneal_strategy must be cos or linear, not {anneal_strategy!r}")
        self.total_steps, self.anneal_strategy = total_steps, anneal_strategy
        first, peak = max_learning_rate / divide_factor, phase_pct * total_steps - 1
        # The step and the rate at which each phase starts or ends.
        self._corners = [
            (0, first),
            (peak, max_learning_rate),
            *[(2 * peak, first)] * three_phase,
            (total_steps - 1, end_learning_rate),
        ]
        super().__init__(first, last_epoch, verbose)

    def get_lr(self) -> float:
        if self.last_epoch > self.total_steps:
            raise ValueError(f"step {self.last_epoch} is beyond total_steps, {self.total_steps}")
        # A loop steps once more after its last batch, and the last phase then runs on.
        phases = list(itertools.pairwise(self._corners))
        (start, before), (end, after) = next(
            (phase for phase in phases if self.last_epoch <= phase[1][0]), phases[-1]
        )
        done = (self.last_epoch - start) / (end - start) if end > start else 1
        if self.anneal_strategy == "cos":
            done = (1 - math.cos(math.pi * done)) / 2
        return max(before + (after - before) * done, 0.0)


class ReduceOnPlateau(LRScheduler):
    """`step` takes a metric, and lowers the rate if it has not improved for `patience` steps."""

    def __init__(
        self,
        learning_rate: float,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: float = 0,
        epsilon: float = 1e-8,
        verbose: bool = False,
    ) -> None:
        _check_rate(learning_rate)
        mode, threshold_mode = mode.lower(), threshold_mode.lower()
        if mode not in ("min", "max") or threshold_mode not in ("rel", "abs") or factor >= 1:
            raise ValueError(
                "mode must be min or max, threshold_mode rel or abs, and factor below 1"
            )
        self.mode, self.factor, self.patience, self.cooldown = mode, factor, patience, cooldown
        self.threshold, self.threshold_mode = threshold, threshold_mode
        self.min_lr, self.epsilon, self.verbose = min_lr, epsilon, verbose
        self.base_lr = self.last_lr = float(learning_rate)
        self.last_epoch = self.cooldown_counter = self.num_bad_epochs = 0
        self.best: float | None = None

    def state_keys(self) -> None:
        self.keys = ["cooldown_counter", "best", "num_bad_epochs", "last_epoch", "last_lr"]

    def _improves(self, metric: float) -> bool:
        if self.best is None:
            return True
        margin = self.threshold * (self.best if self.threshold_mode == "rel" else 1)
        return metric < self.best - margin if self.mode == "min" else metric > self.best + margin

    def step(self, metrics: Any, epoch: int | None = None) -> None:  # type: ignore[override]
        if isinstance(metrics, str):
            raise TypeError(f"the metric must be a number or a Tensor, not {metrics!r}")
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        if self.cooldown_counter > 0:
            self.cooldown_counter -= 1
            return
        if self._improves(float(metrics)):
            self.best, self.num_bad_epochs = float(metrics), 0
        else:
            self.num_bad_epochs += 1
        if self.num_bad_epochs > self.patience:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
            lower = max(self.last_lr * self.factor, self.min_lr)
            if self.last_lr - lower > self.epsilon:
                self.last_lr = lower
                if self.verbose:
                    print(f"Epoch {self.last_epoch}: ReduceOnPlateau set learning rate to {lower}.")


_missing.explain_missing_names(__name__)
