"""Matrices that are laid out from vectors or from other matrices."""

from collections.abc import Sequence

from proa._C import Tensor, ops
from proa.tensor._arguments import ArgumentError, check_rank, check_tensor, dim, like, position
from proa.tensor.creation import arange, full, meshgrid

__all__ = [
    "block_diag", "cartesian_prod", "combinations", "diagonal_scatter", "fill_diagonal_tensor",
    "vander",
]  # fmt: skip


def block_diag(inputs: Sequence[Tensor], name: str | None = None) -> Tensor:
    """The inputs along the diagonal, and zeros elsewhere. A vector counts as one row."""
    check_tensor("block_diag", *inputs)
    for x in inputs:
        check_rank("block_diag", x, 0, 1, 2)
    blocks = [x[(None,) * (2 - x.ndim)] for x in inputs]
    heights = [dim(block, 0) for block in blocks]
    columns = []
    for i, block in enumerate(blocks):
        above, below = (
            full([sum(rows), dim(block, 1)], 0, block.dtype)._beside(block)
            for rows in (heights[:i], heights[i + 1 :])
        )
        columns.append(ops.concat([above, block, below], 0))
    return ops.concat(columns, 1)


def cartesian_prod(x: Sequence[Tensor], name: str | None = None) -> Tensor:
    """A row for each way to take one element of every vector. One vector is returned as it is."""
    for vector in x:
        check_rank("cartesian_prod", vector, 1)
    if len(x) == 1:
        return x[0]
    return ops.flatten(ops.stack(meshgrid(x), axis=-1), start_axis=0, stop_axis=-2)


def combinations(
    x: Tensor, r: int = 2, with_replacement: bool = False, name: str | None = None
) -> Tensor:
    """A row for each way to choose r elements of a vector, in the order of `itertools`."""
    if x.ndim != 1:
        raise TypeError(f"combinations needs a vector, but got shape {x.shape}")
    if not isinstance(r, int) or r < 0:
        raise ValueError(f"combinations: r must be a count, but is {r!r}")
    if r == 0:
        return x[:0].clone()
    places = arange(dim(x, 0))._beside(x)
    chosen = places[:, None]
    for _ in range(r - 1):  # Each row goes on with every place after its last.
        last = chosen[:, -1:]
        pairs = ops.nonzero(last <= places if with_replacement else last < places)
        chosen = ops.concat([ops.gather(chosen, pairs[:, 0], 0), pairs[:, 1:]], 1)
    return ops.gather_nd(x, ops.unsqueeze(chosen, [-1]))


def vander(
    x: Tensor, n: int | None = None, increasing: bool = False, name: str | None = None
) -> Tensor:
    """For each element of a vector, a row of its powers below n. By default it is square."""
    check_tensor("vander", x)
    check_rank("vander", x, 1)
    if n is not None and n < 0:
        raise ValueError(f"vander: n must not be negative, but is {n}")
    is_first = arange(dim(x, 0) if n is None else n)._beside(x) == 0
    powers = ops.cumprod(ops.where(is_first, like(1, x), x[:, None]), dim=1)
    return powers if increasing else ops.flip(powers, axis=[1])


def fill_diagonal_tensor(
    x: Tensor, y: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1, name: str | None = None
) -> Tensor:
    """x, with y in the place of `diagonal(x, offset, dim1, dim2)`, whose shape it has."""
    pair = position(dim1, x.ndim), position(dim2, x.ndim)
    if x.ndim > 1 and -1 not in (*x.shape, *y.shape):
        rows, columns = (x.shape[axis] for axis in pair)
        length = max(min(rows + min(offset, 0), columns - max(offset, 0)), 0)
        wanted = [*(size for axis, size in enumerate(x.shape) if axis not in pair), length]
        if y.shape != wanted:
            raise ArgumentError(f"the diagonal has shape {wanted}, but y has shape {y.shape}")
    return ops.fill_diagonal_tensor(x, like(y, x), offset=offset, dim1=pair[0], dim2=pair[1])


def diagonal_scatter(
    x: Tensor, y: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, name: str | None = None
) -> Tensor:
    """`fill_diagonal_tensor`, under other names for the axes."""
    return fill_diagonal_tensor(x, y, offset, axis1, axis2)
