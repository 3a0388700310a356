"""Which entry of an optimizer's state dict is whose.

A key is `<parameter's name>_<kind>_<number>`, as in `linear_0.w_0_moment1_0`. An optimizer that has
a name puts it before the kind. A parameter that has master weights goes by their name, as in
`linear_0.w_0_fp32_master_0_moment1_0`, though either form is read for any parameter.
"""

import collections
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from proa._C import Tensor, to_tensor
from proa.tensor._arguments import converted

State = dict[str, Tensor]  # One parameter's, by kind.

MASTER = "_fp32_master_0"  # Ends the name of master weights.

RENAMED = (
    "the state is keyed by generated names, so build the network under utils.unique_name.guard() "
    "to get those that it had"
)


def key_numbers(parameters: Iterable[Tensor]) -> dict[Tensor, int]:
    """0 for a parameter whose name is its own. Those that share one, as unpickled copies do, count
    from 1, so that none is taken for a parameter that had the name alone."""
    namesakes = collections.defaultdict(list)
    for parameter in parameters:
        namesakes[parameter.name].append(parameter)
    return {
        parameter: number
        for each in namesakes.values()
        for number, parameter in enumerate(each, 0 if len(each) == 1 else 1)
    }


def _stem(key: str) -> str:
    return re.sub(r"_fp32_master_\d+", "", key).rpartition("_")[0]


class SavedState:
    """The entries of a state dict that no parameter has taken yet."""

    def __init__(self, entries: Mapping[str, Any], optimizer_name: str | None) -> None:
        self.entries = dict(entries)
        self._infix = f"{optimizer_name}_" if optimizer_name else ""
        self._keys = collections.defaultdict(list)
        for key in entries:
            self._keys[_stem(key)].append(key)

    def key(self, name: str, kind: str, number: int) -> str:
        return f"{name}_{self._infix}{kind}_{number}"

    def take(self, parameter: Tensor, number: int, blank: State) -> State:
        """A copy of the parameter's state, which must be like `blank`. Empty if it has none."""
        keys = {kind: self._find(parameter, kind, number) for kind in blank}
        found = {kind: key for kind, key in keys.items() if key in self.entries}
        if found and len(found) < len(blank):
            lacking = ", ".join(kind for kind in blank if kind not in found)
            raise ValueError(f"the state lacks the {lacking} of {parameter.name}")
        state = {
            kind: converted(self._copy(key, blank[kind].shape), blank[kind].dtype)._beside(
                parameter
            )
            for kind, key in found.items()
        }
        for key in found.values():
            del self.entries[key]
            self._keys[_stem(key)].remove(key)
        return state

    def first_of(self, kinds: Iterable[str]) -> str | None:
        endings = tuple(f"_{kind}" for kind in kinds)
        return next((key for key in self.entries if _stem(key).endswith(endings)), None)

    def _find(self, parameter: Tensor, kind: str, number: int) -> str:
        """Empty if there is no such key."""
        stem = f"{parameter.name}_{self._infix}{kind}"
        if stem not in self._keys:
            stem = f"{parameter.name}_{kind}"
        keys = self._keys.get(stem, [])
        if number == 0 and len(keys) > 1:
            raise ValueError(f"the state is for {len(keys)} parameters named {parameter.name}")
        if number > 0 and any(key.endswith("_0") for key in keys):
            raise ValueError(f"the state is for one of the parameters named {parameter.name}")
        # Paddle goes on counting for a second optimizer of a parameter, so any number will do.
        return next((key for key in keys if number == 0 or key.endswith(f"_{number}")), "")

    def _copy(self, key: str, shape: list[int]) -> Tensor:
        array = np.asarray(self.entries[key])
        if list(array.shape) != shape and not (array.size == 1 and shape in ([], [1])):
            raise ValueError(
                f"the state's {key} has the shape {list(array.shape)}, and not {shape}: {RENAMED}"
            )
        return to_tensor(array.reshape(shape))
