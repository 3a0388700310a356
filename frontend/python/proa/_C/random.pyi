"""The process's random generator, from which every op without a seed of its own draws."""

def seed(value: int) -> None:
    """Restarts the generator. Any integer that fits 64 bits, signed or not."""

def get_state() -> tuple[int, int]:
    """The seed, and the number of draws since. An op draws once each time it runs."""

def set_state(seed: int, offset: int) -> None: ...
