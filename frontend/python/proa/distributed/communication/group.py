"""Groups of processes."""

import itertools
import warnings
from collections.abc import Sequence

from proa.distributed.communication._process_group import LocalProcessGroup
from proa.distributed.parallel import get_rank, get_world_size, require_one_process


class Group:
    """Some of the world's processes, by their `ranks`. `rank` is this one's position there."""

    def __init__(
        self,
        rank_in_group: int,
        id: int,
        ranks: Sequence[int],
        pg: LocalProcessGroup | None = None,
        name: str | None = None,
    ) -> None:
        self.rank, self.id, self.ranks, self.name = rank_in_group, id, list(ranks), name
        self.nranks = self.world_size = len(self.ranks)
        self.process_group = pg or LocalProcessGroup()

    @property
    def backend(self) -> str:
        return self.process_group.name()

    def is_member(self) -> bool:
        return self.rank >= 0

    def get_group_rank(self, rank: int) -> int:
        """The position of the world's process `rank` here, or -1."""
        return self.ranks.index(rank) if rank in self.ranks else -1

    def get_global_rank(self, rank: int) -> int:
        """The world's number for the process at that position."""
        return self.ranks[rank]

    def __repr__(self) -> str:
        return f"Group(rank={self.rank}, ranks={self.ranks}, id={self.id}, name={self.name!r})"


_world = Group(0, 0, [0], name="_default_pg")
_groups: dict[int, Group] = {}  # Those that `new_group` made, by their ids.
_ids = itertools.count(1)


def _get_global_group() -> Group:
    require_one_process()
    return _world


def group_or_world(group: Group | None) -> Group:
    """The group that an argument means."""
    require_one_process(group)
    return _world if group is None else group


def new_group(
    ranks: Sequence[int] | None = None,
    backend: str | None = None,
    timeout: object = None,
    nccl_comm_init_option: int = 0,
    nccl_config: object = None,
) -> Group:
    """A group of those processes, by default all. The rest is about connecting to others."""
    world = list(range(get_world_size()))
    if ranks is not None and list(ranks) != world:
        raise ValueError(f"new_group: the world has only the ranks {world}, and not {list(ranks)}")
    number = next(_ids)
    _groups[number] = Group(get_rank(), number, world, name=f"_default_pg{number}")
    return _groups[number]


def get_group(id: int = 0) -> Group | None:
    """0 is the world. None, with a warning, if there is no such group."""
    if id and id not in _groups:
        warnings.warn(f"there is no group {id}", stacklevel=2)
    return _groups.get(id) if id else _get_global_group()


def destroy_process_group(group: Group | None = None) -> None:
    """Forgets a group that `new_group` made, or by default all of them."""
    if group is None or group is _world:
        _groups.clear()
    elif _groups.pop(group.id, None) is None:
        raise ValueError(f"there is no group {group.id} to destroy")


def get_backend(group: Group | None = None) -> str:
    """The name of what carries the group's exchanges."""
    return group_or_world(group).backend


def is_available() -> bool:
    """Whether this package can be used."""
    return True


def is_initialized() -> bool:
    """Whether this process is connected to others. As in Paddle, one alone never is."""
    return False
