"""Sums of products over labelled axes, as transposes and matrix products."""

import collections
import re
from collections.abc import Sequence

from proa._C import Tensor, ops
from proa.tensor._arguments import dim, pinned, product
from proa.tensor.creation import diagonal

# A tensor, and a label for each of its axes.
_Term = tuple[Tensor, list[int]]


def parse(equation: str, ranks: Sequence[int]) -> tuple[list[list[int]], list[int]]:
    """The labels of each input and of the output. The axes under an ellipsis get negative ones."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if len(terms) != len(ranks):
        raise ValueError(f"einsum: {equation!r} names {len(terms)} tensors, but got {len(ranks)}")

    def labels(term: str, hidden: int) -> list[int]:
        if not re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", term):
            raise ValueError(f"einsum: cannot read {term!r} in {equation!r}")
        before, dots, after = term.partition("...")
        return [*map(ord, before), *range(-hidden if dots else 0, 0), *map(ord, after)]

    inputs = [labels(term, rank - len(term) + 3) for term, rank in zip(terms, ranks, strict=True)]
    if [len(term) for term in inputs] != list(ranks):
        raise ValueError(f"einsum: {equation!r} does not fit tensors of ranks {list(ranks)}")
    uses = collections.Counter(label for term in inputs for label in term)
    if not arrow:
        return inputs, sorted(label for label, count in uses.items() if label < 0 or count == 1)
    output = labels(right, sum(label < 0 for label in uses))
    if len(set(output)) != len(output) or not uses.keys() >= set(output):
        raise ValueError(f"einsum: the output of {equation!r} has a repeated or unknown label")
    return inputs, output


def _sizes(terms: Sequence[_Term]) -> dict[int, int]:
    """The size of each label, where 1 yields to any other and -1 to a known one."""
    sizes: dict[int, int] = {}
    for x, labels in terms:
        for label, size in zip(labels, x.shape, strict=True):
            known = sizes.get(label, 1)
            if known in (1, -1):
                sizes[label] = known if size == 1 else size
            elif size not in (1, -1, known):
                shapes = " and ".join(str(x.shape) for x, _ in terms)
                raise ValueError(f"axes of sizes {known} and {size} are paired in shapes {shapes}")
    return sizes


def _distinct(term: _Term, sizes: dict[int, int]) -> _Term:
    """Takes the diagonal for a repeated label, and drops the axes that only broadcast."""
    x, labels = term
    while repeated := [label for label in labels if labels.count(label) > 1]:
        first = labels.index(repeated[0])
        second = labels.index(repeated[0], first + 1)
        if x.shape[first] != x.shape[second] and 1 in (x.shape[first], x.shape[second]):
            raise ValueError(f"axes {first} and {second} of shape {x.shape} have the same label")
        x = diagonal(x, 0, first, second)
        labels = [label for i, label in enumerate(labels) if i not in (first, second)] + repeated[
            :1
        ]
    dropped = [i for i, label in enumerate(labels) if x.shape[i] == 1 != sizes[label]]
    if dropped:
        x = ops.squeeze(pinned(x, dropped), dropped)
    return x, [label for i, label in enumerate(labels) if i not in dropped]


def _summed(term: _Term, needed: set[int]) -> _Term:
    x, labels = term
    if axes := [i for i, label in enumerate(labels) if label not in needed]:
        x = ops.sum(x, axes, dtype=x.dtype)
    return x, [label for label in labels if label in needed]


def _ordered(term: _Term, order: list[int]) -> Tensor:
    x, labels = term
    return x if labels == order else ops.transpose(x, perm=[labels.index(i) for i in order])


def _multiplied(left: _Term, right: _Term, needed: set[int]) -> _Term:
    left, right = _summed(left, needed | set(right[1])), _summed(right, needed | set(left[1]))
    batch = [label for label in left[1] if label in right[1] and label in needed]
    inner = [label for label in left[1] if label not in needed]
    rows = [label for label in left[1] if label not in right[1]]
    columns = [label for label in right[1] if label not in left[1]]

    def sizes(term: _Term, labels: list[int]) -> list[int | Tensor]:
        return [dim(term[0], term[1].index(label)) for label in labels]

    def matrices(term: _Term, first: list[int], second: list[int]) -> Tensor:
        shape = [*sizes(term, batch), product(sizes(term, first)), product(sizes(term, second))]
        return ops.reshape(_ordered(term, batch + first + second), shape)

    result = ops.matmul(matrices(left, rows, inner), matrices(right, inner, columns))
    shape = [
        *(dim(result, i) for i in range(len(batch))),
        *sizes(left, rows),
        *sizes(right, columns),
    ]
    return ops.reshape(result, shape), batch + rows + columns


def contract(terms: Sequence[_Term], output: list[int]) -> Tensor:
    sizes = _sizes(terms)
    result, *rest = (_distinct(term, sizes) for term in terms)
    while rest:
        # A partner that shares a label avoids an outer product.
        at = next((i for i, (_, own) in enumerate(rest) if set(own) & set(result[1])), 0)
        partner = rest.pop(at)
        result = _multiplied(result, partner, set(output).union(*(labels for _, labels in rest)))
    return _ordered(_summed(result, set(output)), output)
