"""Numbered names, such as `linear_0`. An optimizer's saved state is keyed by them."""

import collections
import contextlib
from collections.abc import Iterator


class UniqueNameGenerator:
    """Counts the uses of each key. `prefix` starts every name that it gives."""

    def __init__(self, prefix: str | None = None) -> None:
        self.prefix = prefix or ""
        self.ids: collections.Counter[str] = collections.Counter()

    def __call__(self, key: str) -> str:
        self.ids[key] += 1
        return f"{self.prefix}{key}_{self.ids[key] - 1}"


_generator = UniqueNameGenerator()


def generate(key: str) -> str:
    """The next name for `key`: `key_0`, then `key_1` and so on."""
    return _generator(key)


def switch(new_generator: UniqueNameGenerator | None = None) -> UniqueNameGenerator:
    """Counts with another generator, or from zero. Returns the one before."""
    global _generator
    previous, _generator = _generator, new_generator or UniqueNameGenerator()
    return previous


@contextlib.contextmanager
def guard(new_generator: UniqueNameGenerator | str | bytes | None = None) -> Iterator[None]:
    """Counts from zero inside. A string is a prefix for every name."""
    if isinstance(new_generator, bytes):
        new_generator = new_generator.decode()
    if isinstance(new_generator, str):
        new_generator = UniqueNameGenerator(new_generator)
    previous = switch(new_generator)
    try:
        yield
    finally:
        switch(previous)
