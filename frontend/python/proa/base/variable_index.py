"""Indexing of a value in a Program, as functions."""

from typing import Any

from proa._C import Tensor
from proa.static import setitem

_setitem_static = setitem


def _getitem_static(x: Tensor, indices: Any) -> Tensor:
    return x[indices]
