"""The process's random generator."""

from collections.abc import Sequence

from proa import _C
from proa.framework.place import check_place


def seed(seed: int) -> None:
    """Makes the random numbers that follow repeatable. They are not those that Paddle draws."""
    _C.random.seed(int(seed) % 2**64)


def get_rng_state(device: str | None = None) -> list[tuple[int, int]]:
    """A state for each device."""
    check_place(device)
    return [_C.random.get_state()]


def set_rng_state(state_list: Sequence[tuple[int, int]], device: str | None = None) -> None:
    check_place(device)
    if len(state_list) != 1:
        raise ValueError(f"set_rng_state: there is one device, but {len(state_list)} states")
    _C.random.set_state(*state_list[0])
