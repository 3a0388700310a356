"""The process's random generator."""

import os
from collections.abc import Sequence

from proa import _C
from proa.framework.place import to_place


class Generator:
    """Stands for the one generator that all random ops draw from."""

    def manual_seed(self, seed: int) -> "Generator":
        _C.random.seed(int(seed) % 2**64)
        return self

    def seed(self) -> int:
        """Takes a seed from the system, and returns it."""
        return self.manual_seed(int.from_bytes(os.urandom(8), "little")).initial_seed()

    def initial_seed(self) -> int:
        return self.get_state()[0]

    def get_state(self) -> tuple[int, int]:
        return _C.random.get_state()

    def set_state(self, state: tuple[int, int]) -> None:
        _C.random.set_state(*state)


def seed(seed: int) -> Generator:
    """Makes the random numbers that follow repeatable. They are not those that Paddle draws."""
    return Generator().manual_seed(seed)


def get_rng_state(device: str | None = None) -> list[tuple[int, int]]:
    """A list of one state, since all devices share a generator."""
    to_place(device)
    return [_C.random.get_state()]


def set_rng_state(state_list: Sequence[tuple[int, int]], device: str | None = None) -> None:
    """Puts back what `get_rng_state` gave, so that the same random numbers follow."""
    to_place(device)
    if len(state_list) != 1:
        raise ValueError(f"set_rng_state: there is one generator, but {len(state_list)} states")
    _C.random.set_state(*state_list[0])


def get_cuda_rng_state() -> list[tuple[int, int]]:
    """The generator's state, once for each GPU."""
    return [_C.random.get_state()] * _C.gpu_count()


def set_cuda_rng_state(state_list: Sequence[tuple[int, int]]) -> None:
    """Puts back what `get_cuda_rng_state` gave. A build without GPUs has no such state to set."""
    if _C.is_compiled_with_cuda() and len(state_list) != _C.gpu_count():
        raise ValueError(f"there are {_C.gpu_count()} GPUs, but {len(state_list)} states")
    if _C.gpu_count():
        _C.random.set_state(*state_list[_C.current_gpu() or 0])
