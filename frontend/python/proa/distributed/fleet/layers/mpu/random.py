"""Named streams of random numbers, such as the one in which each shard's dropout differs."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from proa.framework import random

MODEL_PARALLEL_RNG = "model_parallel_rng"


class RNGStatesTracker:
    """Keeps a state of the generator under each name."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.states_: dict[str, Any] = {}
        self.seeds_: set[int] = set()

    def add(self, name: str, seed: int) -> None:
        """Both the name and the seed must be new."""
        if seed in self.seeds_ or name in self.states_:
            raise ValueError(f"the name {name!r} or the seed {seed} is in use")
        self.seeds_.add(seed)
        self.states_[name] = random.get_rng_state()
        with self.rng_state(name):
            random.seed(seed)

    def get_states_tracker(self) -> dict[str, Any]:
        return dict(self.states_)

    def set_states_tracker(self, states: Mapping[str, Any]) -> None:
        if unknown := sorted(states.keys() - self.states_.keys()):
            raise ValueError(f"there is no state named {', '.join(unknown)}")
        self.states_.update(states)

    @contextlib.contextmanager
    def rng_state(self, name: str = MODEL_PARALLEL_RNG) -> Iterator[None]:
        """Inside it, random ops draw from that stream."""
        if name not in self.states_:
            raise ValueError(f"there is no state named {name}")
        outer = random.get_rng_state()
        random.set_rng_state(self.states_[name])
        try:
            yield
        finally:
            self.states_[name] = random.get_rng_state()
            random.set_rng_state(outer)


RNG_STATE_TRACKER = RNGStatesTracker()


def get_rng_state_tracker() -> RNGStatesTracker:
    return RNG_STATE_TRACKER


def model_parallel_random_seed(seed: int | None = None) -> None:
    """Seeds the generator, and leaves one named stream: the default one."""
    seed = seed or int(np.random.randint(10000))
    RNG_STATE_TRACKER.reset()
    RNG_STATE_TRACKER.add(MODEL_PARALLEL_RNG, seed + 1)
    random.seed(seed)
