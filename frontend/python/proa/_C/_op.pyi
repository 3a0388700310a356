"""What all ops share. ops.pyi, which is generated, types the arguments of each."""

from collections.abc import Sequence
from typing import Any

class Op:
    """An op runs, or is traced, and promotes nothing.

    Inputs are positional, in the YAML's order; None, or leaving it off, makes one absent. A list
    input is a list or tuple of Tensors. A scalar input is a number or a Tensor, and an int array is
    an integer, a Tensor, or a sequence of both. Attributes are keywords: numbers, strings,
    sequences of numbers, and dtypes or their names.

    - `op(...)` gives the first output.
    - `op.all(...)` gives every output, optional ones too: a Tensor, a list of them, or None.
    - `op.inplace(...)` writes the first output into the first input, and returns that. The shape
      and dtype must stay, except that a view op (reshape, transpose...) changes the shape. A leaf
      that requires a gradient can be written only while recording is off.
    """

    def into(self, targets: Sequence[Any], /, *inputs: Any, **attributes: Any) -> list[Any]:
        """Writes output i into targets[i] (a Tensor, or a list of them) unless that is None or left
        off. Returns as `all` does, but with None for an optional output that has no target.

        Only the first output carries history; the rest are state, such as running statistics.
        """
