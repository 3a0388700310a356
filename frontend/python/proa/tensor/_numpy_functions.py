"""What NumPy's functions do with a Tensor."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from proa._C import Tensor
from proa.framework.dtypes import to_numpy_dtype

_READ_NO_ELEMENT = (np.empty_like, np.full_like, np.ones_like, np.zeros_like)


def array_function(
    self: Tensor, func: Callable[..., Any], types: Collection[type], args: Any, kwargs: Any
) -> Any:
    """What NumPy would do by itself. But a function that reads only a shape and a dtype also takes
    a value in a Program, which has no elements."""
    implementation = getattr(func, "_implementation", None)
    if implementation is None or not all(issubclass(x, (Tensor, np.ndarray)) for x in types):
        return NotImplemented
    if self._is_traced and func in _READ_NO_ELEMENT and args and -1 not in self.shape:
        args = np.broadcast_to(np.zeros((), to_numpy_dtype(self.dtype)), self.shape), *args[1:]
    return implementation(*args, **kwargs)
