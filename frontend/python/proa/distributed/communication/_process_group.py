"""The exchanges from which every collective is made."""

import enum
from collections.abc import Sequence

from proa._C import Tensor, ops, synchronize


class ReduceOp(enum.IntEnum):
    """How the processes' tensors combine."""

    SUM, MAX, MIN, PROD, AVG = range(5)


class Task:
    """An exchange that was started. This one is already over."""

    def wait(self, timeout: object = None) -> bool:
        return True

    def is_completed(self) -> bool:
        return True

    def synchronize(self) -> None:
        """Waits for the device as well."""
        synchronize(None)


class LocalProcessGroup:
    """The back end for one process, whose every exchange is with itself.

    Its methods give new tensors with no history. Ranks count within the group, and the callers
    have checked them.
    """

    def name(self) -> str:
        return "LOCAL"

    def barrier(self) -> None:
        """Returns when every process has called it."""

    def all_reduce(self, tensor: Tensor, op: ReduceOp) -> Tensor:
        """The sum, or the like, of each process's tensor."""
        return ops.assign(tensor.detach())

    def broadcast(self, tensor: Tensor, source: int) -> Tensor:
        """The tensor that `source` gave."""
        return ops.assign(tensor.detach())

    def all_to_all(self, parts: Sequence[Tensor]) -> list[Tensor]:
        """Sends part i to process i, and gives what each sent to this one."""
        return [ops.assign(part.detach()) for part in parts]

    def all_gather_bytes(self, data: bytes) -> list[bytes]:
        """What each process gave."""
        return [data]
