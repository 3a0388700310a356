"""Decomposition of a Program, in place."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence

from proa._C import Tensor
from proa.static import Program


@contextlib.contextmanager
def prim_guard() -> Iterator[None]:
    """Paddle decomposes only inside this; proa does whenever it is asked to."""
    yield


def decompose(
    program: Program,
    src_vars: Sequence[Tensor],
    blacklist: Iterable[str] = frozenset(),
    whitelist: Iterable[str] = frozenset(),
    start_index: int = 0,
    end_index: int = -1,
) -> list[Tensor]:
    """Returns `src_vars`: every value stays valid. Ops are named as in "pd_op.softmax". Those of
    `blacklist` are kept, and so are all but those of `whitelist` unless that is empty."""
    if not isinstance(program, Program):
        raise TypeError(f"decompose takes a Program, not a {type(program).__name__}")
    if isinstance(blacklist, str) or isinstance(whitelist, str):
        raise TypeError("decompose: blacklist and whitelist must be sets of names")
    if (start_index, end_index) != (0, -1):
        raise NotImplementedError("decompose: start_index and end_index are not supported")
    program._graph.decompose(list(whitelist), list(blacklist))
    return list(src_vars)
