"""Nests: dicts and sequences, of any depth, whose leaves are anything else. A dict's leaves come in
the order of its sorted keys."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from proa import _missing
from proa._C import Tensor

__all__ = [
    "assert_same_structure", "convert_to_list", "flatten", "is_sequence", "map_structure",
    "pack_sequence_as", "to_sequence",
]  # fmt: skip


def is_sequence(seq: object) -> bool:
    """Whether it is a nest. Text is a leaf."""
    return isinstance(seq, (dict, Sequence)) and not isinstance(seq, (str, bytes))


def to_sequence(nest: Any) -> Any:
    """A leaf in a list, or a nest as it is."""
    return nest if is_sequence(nest) else [nest]


def _parts(nest: Any) -> list[Any]:
    return [nest[key] for key in sorted(nest)] if isinstance(nest, dict) else list(nest)


def flatten(nest: Any) -> list[Any]:
    """The leaves."""
    if not is_sequence(nest):
        return [nest]
    return [*itertools.chain.from_iterable(map(flatten, _parts(nest)))]


def _filled(nest: Any, leaves: Iterator[Any]) -> Any:
    if not is_sequence(nest):
        return next(leaves)
    parts = [_filled(part, leaves) for part in _parts(nest)]
    kind: Any = type(nest)
    if isinstance(nest, dict):
        by_key = dict(zip(sorted(nest), parts, strict=True))
        return kind((key, by_key[key]) for key in nest)
    return kind(*parts) if hasattr(nest, "_fields") else kind(parts)


def pack_sequence_as(structure: Any, flat_sequence: Sequence[Any]) -> Any:
    """A nest like `structure`, with these leaves."""
    if not is_sequence(flat_sequence):
        raise TypeError(f"flat_sequence must be a sequence, not a {type(flat_sequence).__name__}")
    if (count := len(flatten(structure))) != len(flat_sequence):
        raise ValueError(f"the structure has {count} leaves, but {len(flat_sequence)} were given")
    return _filled(structure, iter(flat_sequence))


def map_structure(func: Callable[..., Any], *structure: Any) -> Any:
    """A nest like the first, of `func` of the leaves that are at one position in each."""
    rows = zip(*map(flatten, structure), strict=False)
    return pack_sequence_as(structure[0], [func(*row) for row in rows])


def assert_same_structure(
    nest1: Any, nest2: Any, check_types: bool = True, skip_if: Callable[[Any], bool] | None = None
) -> None:
    """Raises ValueError if they differ in shape, and TypeError if in the class of a container."""
    if skip_if is not None and (skip_if(nest1) or skip_if(nest2)):
        return
    if not (is_sequence(nest1) or is_sequence(nest2)):
        return
    if not (is_sequence(nest1) and is_sequence(nest2)) or len(nest1) != len(nest2):
        raise ValueError(f"the structures differ: one has {nest1!r} where the other has {nest2!r}")
    if check_types and type(nest1) is not type(nest2):
        raise TypeError(f"one has a {type(nest1).__name__}, and the other a {type(nest2).__name__}")
    if check_types and isinstance(nest1, dict) and nest1.keys() != nest2.keys():
        raise ValueError(f"one has the keys {list(nest1)}, and the other {list(nest2)}")
    for one, other in zip(_parts(nest1), _parts(nest2), strict=True):
        assert_same_structure(one, other, check_types, skip_if)


def convert_to_list(value: Any, n: int, name: str, dtype: type = int) -> list[Any]:
    """`n` numbers, given as one or as `n`."""
    if isinstance(value, dtype):
        return [value] * n
    try:
        values = list(value)
        for each in values:
            if isinstance(each, Tensor) and each._is_traced:
                raise TypeError("a value in a Program is not a number")
            dtype(each)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be one {dtype.__name__} or {n}, but is {value}") from error
    if len(values) != n:
        raise ValueError(f"{name} must have {n} elements, but is {value}")
    return values


def _hash_with_id(*args: object) -> int:
    return hash(tuple(map(id, args)))


_missing.explain_missing_names(__name__)
