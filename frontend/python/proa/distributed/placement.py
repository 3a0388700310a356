"""How a tensor would lie along one axis of a mesh of processes. These only describe it."""

import dataclasses
import enum


class ReduceType(enum.IntEnum):
    """How the parts of a `Partial` tensor combine."""

    kRedSum, kRedMax, kRedMin, kRedProd, kRedAvg, kRedAny, kRedAll = range(7)


class Placement:
    """The base of `Shard`, `Replicate` and `Partial`."""

    def is_shard(self, dim: int | None = None) -> bool:
        return isinstance(self, Shard) and dim in (None, self.dim)

    def is_replicated(self) -> bool:
        return isinstance(self, Replicate)

    def is_partial(self) -> bool:
        return isinstance(self, Partial)


@dataclasses.dataclass(frozen=True)
class Shard(Placement):
    """Each process has a slice along `dim`."""

    dim: int

    def get_dim(self) -> int:
        return self.dim


@dataclasses.dataclass(frozen=True)
class Replicate(Placement):
    """Each process has all of it."""


@dataclasses.dataclass(frozen=True)
class Partial(Placement):
    """Each process has a term of it."""

    reduce_type: ReduceType = ReduceType.kRedSum
