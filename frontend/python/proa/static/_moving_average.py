"""Averages of a Program's parameters over the steps of training."""

import contextlib
from collections.abc import Iterator

import numpy as np

from proa._C import Tensor, dtype
from proa.framework import unique_name
from proa.framework.grad_mode import no_grad
from proa.framework.scope import global_scope
from proa.static._variables import building, create_global_var
from proa.tensor._arguments import converted


class ExponentialMovingAverage:
    """For the parameters that the default program has by now, but those whose `do_model_average`
    is off. With `thres_steps`, the decay is at most (1 + thres_steps) / (10 + thres_steps)."""

    def __init__(
        self, decay: float = 0.999, thres_steps: Tensor | None = None, name: str | None = None
    ) -> None:
        program = building("ExponentialMovingAverage")
        self._decay, self._thres_steps = decay, thres_steps
        self._rate = create_global_var([1], decay, dtype.float32, persistable=True)
        self._steps = create_global_var([1], 0, dtype.int64, persistable=True)
        self._averages = []
        for each in program.all_parameters():
            if each.do_model_average:
                own = unique_name.generate(f"{name or ''}{each.name}_ema")
                average = create_global_var(each.shape, 0, each.dtype, True, name=own)
                self._averages.append((each, average))
        self._originals: dict[str, np.ndarray[tuple[int, ...], np.dtype[np.generic]]] = {}

    def update(self) -> None:
        """Adds the ops that take in one step's parameters. Call it after `minimize`."""
        with no_grad():
            if self._thres_steps is not None:
                steps = converted(self._thres_steps, dtype.float32).reshape([1])
                self._rate._assign(((steps + 1) / (steps + 10)).clip(max=self._decay))
            self._steps._assign(self._steps + 1)
            for parameter, average in self._averages:
                rate = converted(self._rate, parameter.dtype).reshape([])
                average._assign(average * rate + parameter * (1 - rate))

    @contextlib.contextmanager
    def apply(self, executor: object, need_restore: bool = True) -> Iterator[None]:
        """Puts the averages, without their bias toward zero, in the parameters' place."""
        scope = global_scope()
        steps, rate = (np.asarray(scope.var(x.name)).item() for x in (self._steps, self._rate))
        for parameter, average in self._averages:
            variable = scope.var(parameter.name)
            original = self._originals[parameter.name] = np.asarray(variable)
            unbiased = np.asarray(scope.var(average.name)) / (1 - rate**steps if steps else 1)
            variable.set(unbiased.astype(original.dtype), variable._tensor().place)
        try:
            yield
        finally:
            if need_restore:
                self.restore(executor)

    def restore(self, executor: object) -> None:
        """Gives the parameters the values that `apply` found."""
        for name, original in self._originals.items():
            variable = global_scope().var(name)
            variable.set(original, variable._tensor().place)
