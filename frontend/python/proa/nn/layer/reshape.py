"""Layers that merge or split axes."""

from proa.nn.layer._function import FunctionLayer
from proa.tensor.manipulation import flatten, unflatten

__all__ = ["Flatten", "Unflatten"]


class Flatten(FunctionLayer, of=flatten, start_axis=1): ...


class Unflatten(FunctionLayer, of=unflatten): ...
