"""Layers that only hold other layers, or parameters."""

from __future__ import annotations

import operator
from collections import OrderedDict
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any, TypeVar

from proa._C import Tensor
from proa._parameter import Parameter
from proa._refusal import require
from proa.nn.layer.layers import Layer

_S = TypeVar("_S", bound="_LayerSequence")


def _pairs(items: Any) -> Iterable[tuple[str, Any]]:
    require(isinstance(items, Iterable), f"this takes a mapping or pairs, not {items!r}")
    return list(items.items() if hasattr(items, "items") else items)


class _LayerSequence(Layer):
    """Sublayers in order, each under its position unless it was given a name."""

    def __len__(self) -> int:
        return len(self._sub_layers)

    def __iter__(self) -> Iterator[Layer]:
        return iter(self._sub_layers.values())

    def _key(self, index: Any) -> str:
        if isinstance(index, str):
            return index
        position = operator.index(index)
        if not -len(self) <= position < len(self):
            raise IndexError(f"index {position} is out of range for {len(self)} layers")
        return list(self._sub_layers)[position]

    def _renumber(self, entries: list[tuple[str, Layer]]) -> None:
        self._sub_layers = OrderedDict(
            (str(i) if key.isdigit() else key, layer) for i, (key, layer) in enumerate(entries)
        )

    def __setitem__(self, index: int | str, layer: Layer) -> None:
        self.add_sublayer(self._key(index), layer)

    def append(self: _S, sublayer: Layer) -> _S:
        number = len(self)
        while str(number) in self._sub_layers:
            number += 1
        self.add_sublayer(str(number), sublayer)
        return self

    def extend(self: _S, sublayers: Iterable[Layer]) -> _S:
        for layer in list(sublayers):
            self.append(layer)
        return self

    def insert(self: _S, index: int, sublayer: Layer) -> _S:
        count = len(self)
        if not -count <= index <= count:
            raise IndexError(f"index {index} is out of range for {count} layers")
        *entries, added = self.append(sublayer)._sub_layers.items()
        entries.insert(index, added)
        self._renumber(entries)
        return self


class Sequential(_LayerSequence):
    """Calls layers in turn. It takes layers, (name, layer) pairs, or one OrderedDict."""

    def __init__(self, *layers: Any) -> None:
        super().__init__()
        if len(layers) == 1 and isinstance(layers[0], Mapping):
            layers = tuple(layers[0].items())
        for position, entry in enumerate(layers):
            if not isinstance(entry, list | tuple):
                self.add_sublayer(str(position), entry)
            elif len(entry) == 2 and isinstance(entry[0], str):
                self.add_sublayer(*entry)
            else:
                raise TypeError("Sequential takes layers or (name, layer) pairs; unpack the list")

    def __getitem__(self, index: int | str | slice) -> Any:
        if isinstance(index, slice):
            return Sequential(*list(self)[index])
        return self._sub_layers[self._key(index)]

    def __delitem__(self, index: int | str) -> None:
        del self._sub_layers[self._key(index)]

    # Paddle gives these arguments other names than LayerList's.
    def append(self: _S, module: Layer) -> _S:
        return _LayerSequence.append(self, module)

    def extend(self: _S, sequential: Iterable[Layer]) -> _S:
        return _LayerSequence.extend(self, sequential)

    def insert(self: _S, index: int, module: Layer) -> _S:
        require(isinstance(module, Layer), f"Sequential takes a Layer, not {module!r}")
        return _LayerSequence.insert(self, index, module)

    def forward(self, input: Any) -> Any:
        for layer in self._sub_layers.values():
            input = layer(input)
        return input


class LayerList(_LayerSequence):
    """A list of layers, which are sublayers of whichever layer holds it."""

    def __init__(self, sublayers: Iterable[Layer] | None = None) -> None:
        super().__init__()
        if sublayers is not None:
            self.extend(sublayers)

    def __getitem__(self, index: int | str | slice) -> Any:
        if isinstance(index, slice):
            return LayerList(list(self)[index])
        return self._sub_layers[self._key(index)]

    def __delitem__(self, index: int | slice) -> None:
        keys = list(self._sub_layers)[index] if isinstance(index, slice) else [self._key(index)]
        self._renumber([entry for entry in self._sub_layers.items() if entry[0] not in keys])


class LayerDict(Layer):
    """Layers by name, which are sublayers of whichever layer holds it."""

    def __init__(
        self, sublayers: Mapping[str, Layer] | Iterable[tuple[str, Layer]] | None = None
    ) -> None:
        super().__init__()
        if sublayers is not None:
            self.update(sublayers)

    def __getitem__(self, key: str) -> Any:
        return self._sub_layers[key]

    def __setitem__(self, key: str, sublayer: Layer) -> None:
        self.add_sublayer(key, sublayer)

    def __delitem__(self, key: str) -> None:
        del self._sub_layers[key]

    def __len__(self) -> int:
        return len(self._sub_layers)

    def __iter__(self) -> Iterator[str]:
        return iter(self._sub_layers)

    def __contains__(self, key: object) -> bool:
        return key in self._sub_layers

    def clear(self) -> None:
        self._sub_layers.clear()

    def pop(self, key: str) -> Any:
        return self._sub_layers.pop(key)

    def keys(self) -> KeysView[str]:
        return self._sub_layers.keys()

    def items(self) -> ItemsView[str, Layer]:
        return self._sub_layers.items()

    def values(self) -> ValuesView[Layer]:
        return self._sub_layers.values()

    def update(self, sublayers: Mapping[str, Layer] | Iterable[tuple[str, Layer]]) -> None:
        for key, layer in _pairs(sublayers):
            self.add_sublayer(key, layer)


class ParameterList(Layer):
    """A list of parameters, which belong to whichever layer holds it."""

    def __init__(self, parameters: Iterable[Parameter] | None = None) -> None:
        super().__init__()
        for parameter in () if parameters is None else parameters:
            self.append(parameter)

    def __getitem__(self, index: int) -> Parameter:
        return list(self)[index]

    def __setitem__(self, index: int, value: Tensor) -> None:
        """Copies the elements into the parameter that is there."""
        self[index].set_value(value)

    def __len__(self) -> int:
        return len(self._parameters)

    def __iter__(self) -> Iterator[Parameter]:
        return iter(self._parameters.values())

    def append(self, parameter: Parameter) -> ParameterList:
        self.add_parameter(str(len(self)), parameter)
        return self


class ParameterDict(Layer):
    """Parameters by name, which belong to whichever layer holds it."""

    def __init__(
        self, parameters: Mapping[str, Parameter] | Iterable[tuple[str, Parameter]] | None = None
    ) -> None:
        super().__init__()
        if parameters is not None:
            self.update(parameters)

    def __getitem__(self, key: str) -> Any:
        return self._parameters[key]

    def __setitem__(self, key: str, parameter: Parameter) -> None:
        self.add_parameter(key, parameter)

    def __len__(self) -> int:
        return len(self._parameters)

    def __iter__(self) -> Iterator[str]:
        return iter(self._parameters)

    def items(self) -> ItemsView[str, Parameter]:
        return self._parameters.items()

    def update(self, parameters: Mapping[str, Parameter] | Iterable[tuple[str, Parameter]]) -> None:
        for key, parameter in _pairs(parameters):
            self.add_parameter(key, parameter)
