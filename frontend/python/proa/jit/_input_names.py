"""The names and the order that a function's inputs have in its program."""

import inspect
import itertools
from typing import Any

from proa._C import Tensor
from proa.static._input_spec import InputSpec
from proa.static._structure import Parts, leaves, map_leaves, parts_of


def in_key_order(value: Any) -> Parts | None:
    """Paddle lays out a dict of any kind by its sorted keys."""
    parts = parts_of(value)
    if parts is None or not isinstance(value, dict):
        return parts
    try:
        return dict(sorted(parts.items(), key=lambda item: item[0]))
    except TypeError:
        raise TypeError(f"jit.save: the keys {list(parts)} cannot be put in order") from None


def with_names(function: Any, arguments: Any) -> Any:
    """An unnamed spec is called after its parameter, its key in a dict, or its place in a list."""
    taken = set(names_in(arguments))
    named: dict[int, InputSpec] = {}

    def name(value: Any, wanted: str) -> None:
        if isinstance(value, InputSpec) and value.name is None and id(value) not in named:
            choices = itertools.chain([wanted], (f"{wanted}_{i}" for i in itertools.count(1)))
            taken.add(free := next(choice for choice in choices if choice not in taken))
            named[id(value)] = InputSpec(value.shape, value.dtype, free, value.stop_gradient)
        for key, part in (in_key_order(value) or {}).items():
            name(part, f"{wanted}_{key}" if isinstance(value, (list, tuple)) else str(key))

    signature = inspect.signature(getattr(function, "dygraph_function", function))
    bound = signature.bind(*arguments[0], **arguments[1])
    args, kwargs = arguments = bound.args, bound.kwargs
    kinds = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    parameters = [key for key, each in signature.parameters.items() if each.kind in kinds]
    for i, value in enumerate(args):
        name(value, parameters[i] if i < len(parameters) else f"x{i}")
    name(kwargs, "")
    return map_leaves(lambda x: named.get(id(x), x), arguments)


def names_in(specs: Any) -> list[str | None]:
    return [spec.name for spec in leaves(specs) if isinstance(spec, (InputSpec, Tensor))]
