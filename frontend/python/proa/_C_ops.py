"""Paddle's ops as plain functions, in eager and static mode alike.

Each takes all of its op's inputs and attributes by position, in Paddle's order. `name_` writes the
results into the inputs.
"""

from collections.abc import Callable
from typing import Any

from proa import _C, _missing
from proa._op_entry import OpEntry
from proa._op_table import OPS
from proa.framework.place import gpu_of


def _targets(entry: OpEntry, in_place: bool) -> list[str]:
    """For each output, the input that it is written into, or "".

    Running statistics are updated by the plain form too. An optimizer's state is not.
    """
    first, *others = (output.target for output in entry.outputs)
    if in_place:
        return [first or entry.inputs[0].name, *others]
    return [""] * len(entry.outputs) if first else ["", *others]


def _function(name: str, op_name: str, entry: OpEntry) -> Callable[..., Any]:
    op, in_place = getattr(_C.ops, op_name), name != op_name
    parameters, returns = entry.arguments or [], entry.returns or []
    targets = _targets(entry, in_place)
    output_names = [output.name for output in entry.outputs]

    def run(given: dict[str, Any]) -> list[Any]:
        inputs: list[Any] = [given.get(each.name) for each in entry.inputs]
        attributes = {key: given[key] for key in entry.attributes if key in given}
        if entry.promotes and not in_place:
            inputs[:2] = _C.promote(*inputs[:2])
        if any(targets):
            return list(op.into([given.get(each) for each in targets], *inputs, **attributes))
        if returns == output_names[:1]:
            return [op(*inputs, **attributes)]
        return list(op.all(*inputs, **attributes))

    def function(*arguments: Any) -> Any:
        if len(arguments) < len(parameters):
            raise TypeError(
                f"_C_ops.{name} takes {len(parameters)} arguments ({', '.join(parameters)}), "
                f"but has {len(arguments)}"
            )
        # Paddle passes over any more, and code for its other releases counts on that.
        given = dict(zip(parameters, arguments, strict=False))
        place = given.get("place")
        outputs = run(given) if place is None else _C.call_on(gpu_of(place), run, given)
        results = tuple(map(dict(zip(output_names, outputs, strict=False)).get, returns))
        return results[0] if len(results) == 1 else results

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"{name}({', '.join(parameters)}) -> {', '.join(returns)}"
    return function


def _op_names() -> dict[str, str]:
    """The op that each function runs."""
    plain = [name for name, entry in OPS.items() if entry.arguments is not None]
    writing = [name for name in plain if OPS[name].in_place or OPS[name].outputs[0].target]
    return {name: name for name in plain} | {f"{name}_": name for name in writing}


_OP_NAMES = _op_names()
__all__ = sorted(_OP_NAMES)
# Apart from the module's own names, since ops such as `any` and `sum` would hide Python's.
_functions: dict[str, Callable[..., Any]] = {}


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in _functions:
        if name not in _OP_NAMES:
            raise _missing.missing_name(__name__, name)
        _functions[name] = _function(name, _OP_NAMES[name], OPS[_OP_NAMES[name]])
    return _functions[name]


def __dir__() -> list[str]:
    return __all__
