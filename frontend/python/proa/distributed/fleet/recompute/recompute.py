"""Runs a function again in the backward pass, in place of keeping what its gradients read."""

import contextlib
import functools
import random
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from proa._C import Tensor, is_tracing
from proa.amp.auto_cast import amp_state, auto_cast, is_autocast_enabled
from proa.autograd import saved_tensors_hooks
from proa.distributed.fleet.layers.mpu.random import get_rng_state_tracker
from proa.framework.grad_mode import enable_grad, is_grad_enabled
from proa.framework.random import get_rng_state, set_rng_state

_R = TypeVar("_R")


def _random_states() -> tuple[Any, ...]:
    tracked = get_rng_state_tracker().get_states_tracker()
    return get_rng_state(), tracked, np.random.get_state(), random.getstate()


def _restore(rng_state: Any, tracker: Any, numpy_state: Any, random_state: Any) -> None:
    set_rng_state(rng_state)
    get_rng_state_tracker().set_states_tracker(tracker)
    if numpy_state is not None:
        np.random.set_state(numpy_state)
    if random_state is not None:
        random.setstate(random_state)


@contextlib.contextmanager
def switch_rng_state_tracker(
    rng_state: Any, tracker: Any, numpy_state: Any = None, random_state: Any = None
) -> Iterator[None]:
    """Inside it, the generators of proa, the named streams, NumPy and Python have these states."""
    outer = _random_states()
    try:
        _restore(rng_state, tracker, numpy_state, random_state)
        yield
    finally:
        _restore(*outer)


def _tensors_in(values: Iterable[Any]) -> Iterator[Tensor]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, (list, tuple, dict)):
            yield from _tensors_in(value.values() if isinstance(value, dict) else value)


def check_recompute_necessary(inputs: Iterable[Any]) -> None:
    """Warns if none of these needs a gradient."""
    if all(each.stop_gradient for each in _tensors_in(inputs)):
        warnings.warn("recompute: no input needs a gradient", stacklevel=2)


class _Replay:
    """The first run leaves a number on the tape for each tensor that it would save. The first of
    them that backward asks for starts a second run, which saves them all."""

    def __init__(self, run: Callable[[], Any], inputs: Iterable[Any], keeps_random: bool) -> None:
        self._run = run
        self._inputs = [(x, x.inplace_version) for x in _tensors_in(inputs)]
        self._random = _random_states() if keeps_random else None
        self._casting = amp_state() if is_autocast_enabled() else None
        self._types: list[tuple[Any, ...]] = []
        self._ready: dict[int, tuple[Tensor, int]] = {}

    def pack(self, tensor: Tensor) -> int:
        self._types.append((tensor.dtype, tensor.shape))
        return len(self._types) - 1

    def unpack(self, number: int) -> Tensor:
        if number not in self._ready:
            self._ready = dict(enumerate(self._saved_by_another_run()))
        tensor, version = self._ready.pop(number)
        if tensor.inplace_version != version:
            raise RuntimeError("recompute: the function writes to a tensor that its gradient reads")
        return tensor

    def _saved_by_another_run(self) -> list[tuple[Tensor, int]]:
        if any(x.inplace_version != version for x, version in self._inputs):
            raise RuntimeError("recompute: an input was written, so the function cannot run again")
        saved: list[tuple[Tensor, int]] = []

        def keep(tensor: Tensor) -> Tensor:
            saved.append((tensor.detach(), tensor.inplace_version))
            return saved[-1][0]

        with contextlib.ExitStack() as stack:
            if self._random is not None:
                stack.enter_context(switch_rng_state_tracker(*self._random))
            stack.enter_context(auto_cast(**self._casting or {"enable": False}))
            with enable_grad(), saved_tensors_hooks(keep, lambda tensor: tensor):
                self._run()
        if [(x.dtype, x.shape) for x, _ in saved][: len(self._types)] != self._types:
            raise RuntimeError("recompute: the function ran other ops the second time")
        return saved


def recompute(
    function: Callable[..., _R],
    *args: Any,
    preserve_rng_state: bool = True,
    use_reentrant: bool = True,
    offload_indices: Iterable[int] = (),
    **kwargs: Any,
) -> _R:
    """`function(*args, **kwargs)`, keeping only the arguments for backward, which calls it again.

    With `preserve_rng_state` the second call draws the same random numbers. Whatever
    `use_reentrant` says, both calls are recorded, and the result can be of any type.
    """
    if tuple(offload_indices):
        raise NotImplementedError("recompute: offload_indices is not supported")
    run = functools.partial(function, *args, **kwargs)
    if is_tracing() or not is_grad_enabled():
        return run()
    replay = _Replay(run, (*args, *kwargs.values()), preserve_rng_state)
    with saved_tensors_hooks(replay.pack, replay.unpack):
        return run()


def recompute_hybrid(
    ctx: Mapping[str, Any], function: Callable[..., _R], *args: Any, **kwargs: Any
) -> _R:
    """`recompute`, where a group could share out the arguments that are kept."""
    if ctx.get("offload"):
        raise NotImplementedError("recompute_hybrid: offload is not supported")
    return recompute(function, *args, **kwargs)


def _in_turn(functions: list[Callable[..., Any]], *args: Any) -> Any:
    for function in functions:
        args = (function(*args),)
    return args[0]


def recompute_sequential(ctx: Mapping[str, Any], functions: Any, *args: Any, **kwargs: Any) -> Any:
    """Calls a Sequential's layers, or a list's functions, in turn. They are cut into
    `ctx["segments"]` runs, and all but the last are recomputed."""
    steps, segments = list(functions), ctx.get("segments", 1)
    if not 1 <= segments <= len(steps):
        raise ValueError(f"recompute_sequential: {len(steps)} steps make no {segments} segments")
    kwargs["preserve_rng_state"] = ctx.get("preserve_rng_state", True)
    length = len(steps) // segments
    for start in range(0, length * (segments - 1), length):
        args = (recompute(_in_turn, steps[start : start + length], *args, **kwargs),)
    return _in_turn(steps[length * (segments - 1) :], *args)
