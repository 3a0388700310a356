"""The type of an input."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from typing import Any

from numpy.typing import NDArray

from proa._C import Tensor
from proa.framework.dtypes import DTypeLike, to_dtype


def declared_dims(shape: Iterable[int | None]) -> tuple[int, ...]:
    """With -1 for None."""
    dims = tuple(-1 if size is None else operator.index(size) for size in shape)
    if any(size < -1 for size in dims):
        raise ValueError(f"a dim must be None, -1 or a size, but the shape is {list(dims)}")
    return dims


def fits(shape: Sequence[int], declared: Sequence[int]) -> bool:
    pairs = zip(declared, shape, strict=False)
    return len(shape) == len(declared) and all(wanted in (-1, size) for wanted, size in pairs)


class InputSpec:
    """A dim of None or -1 may be of any size."""

    def __init__(
        self,
        shape: Iterable[int | None],
        dtype: DTypeLike = "float32",
        name: str | None = None,
        stop_gradient: bool = False,
    ) -> None:
        self.shape = declared_dims(shape)
        self.dtype = to_dtype(dtype)
        self.name = name
        self.stop_gradient = stop_gradient

    @classmethod
    def from_tensor(cls, tensor: Tensor, name: str | None = None) -> InputSpec:
        if not isinstance(tensor, Tensor):
            raise ValueError(f"from_tensor takes a Tensor, not a {type(tensor).__name__}")
        return cls(tensor.shape, tensor.dtype, name or tensor.name)

    @classmethod
    def from_numpy(cls, ndarray: NDArray[Any], name: str | None = None) -> InputSpec:
        return cls(ndarray.shape, ndarray.dtype, name)

    def batch(self, batch_size: int | Iterable[int]) -> InputSpec:
        """Puts a dim in front, in place."""
        sizes = list(batch_size) if isinstance(batch_size, Iterable) else [batch_size]
        if len(sizes) != 1:
            raise ValueError(f"batch takes one size, not {sizes}")
        self.shape = declared_dims([*sizes, *self.shape])
        return self

    def unbatch(self) -> InputSpec:
        """Removes the first dim, in place."""
        if not self.shape:
            raise ValueError("a 0-D spec has no dim to remove")
        self.shape = self.shape[1:]
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, InputSpec) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.shape, self.dtype, self.stop_gradient))

    def __repr__(self) -> str:
        fields = ", ".join(f"{key}={value}" for key, value in vars(self).items())
        return f"InputSpec({fields})"
