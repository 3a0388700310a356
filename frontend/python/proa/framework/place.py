"""Where tensors live, which is the CPU."""


class Place:
    def is_cpu_place(self) -> bool:
        return isinstance(self, CPUPlace)

    def is_gpu_place(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other)

    def __hash__(self) -> int:
        return hash(type(self))


class CPUPlace(Place):
    def __repr__(self) -> str:
        return "Place(cpu)"


class CUDAPlace(Place):
    """It serves `isinstance`. Making one is an error, as in a Paddle built without CUDA."""

    def __init__(self, device_id: int = 0) -> None:
        raise ValueError(f"cannot use GPU {device_id}: this build of proa runs only on the CPU")


def check_place(place: object) -> None:
    """Accepts None, and any name for the CPU."""
    if not (place is None or isinstance(place, CPUPlace) or str(place).lower() in ("cpu", "cpu:0")):
        raise ValueError(f"cannot use {place!r}: this build of proa runs only on the CPU")
