"""Collections of a Program's values, in which all Tensors that point at one value count as one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, MutableSet
from typing import Any

from proa._C import Tensor
from proa._C.graph import identity


class ValueDict(MutableMapping[Tensor, Any]):
    """With `default_factory`, it makes a missing entry, as a defaultdict does."""

    def __init__(
        self,
        iter: Mapping[Tensor, Any] | None = None,
        *,
        default_factory: Callable[[], Any] | None = None,
    ) -> None:
        self._entries: dict[int, tuple[Tensor, Any]] = {}
        self._default_factory = default_factory
        self.update(iter or {})

    def __getitem__(self, key: Tensor) -> Any:
        if key not in self:
            if self._default_factory is None:
                raise KeyError(key)
            self[key] = self._default_factory()
        return self._entries[identity(key)][1]

    def __setitem__(self, key: Tensor, value: Any) -> None:
        self._entries[identity(key)] = key, value

    def __delitem__(self, key: Tensor) -> None:
        del self._entries[identity(key)]

    def __contains__(self, key: object) -> bool:
        return isinstance(key, Tensor) and identity(key) in self._entries

    def __iter__(self) -> Iterator[Tensor]:
        return (key for key, _ in self._entries.values())

    def __len__(self) -> int:
        return len(self._entries)

    def copy(self) -> "ValueDict":
        return ValueDict(self, default_factory=self._default_factory)


class ValueSet(MutableSet[Tensor]):
    """It keeps the order in which its members came."""

    def __init__(self, iter: Iterable[Tensor] | None = None) -> None:
        self._members = ValueDict()
        self.update(iter or ())

    def add(self, value: Tensor) -> None:
        self._members[value] = None

    def discard(self, value: Tensor) -> None:
        self._members.pop(value, None)

    def update(self, values: Iterable[Tensor]) -> None:
        for value in values:
            self.add(value)

    def __contains__(self, value: object) -> bool:
        return value in self._members

    def __iter__(self) -> Iterator[Tensor]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def copy(self) -> "ValueSet":
        return ValueSet(self)
