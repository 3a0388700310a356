"""What layers that were written for Paddle 2 make their parameters with."""

from collections.abc import Iterable, Mapping
from typing import Any

from proa import _lazy
from proa._C import Tensor, dtype
from proa.framework import unique_name
from proa.framework.dtypes import DTypeLike, get_default_dtype, set_default_dtype
from proa.nn._lazy_guard import new_parameter
from proa.nn._param_attr import ParamAttr, ParamAttrLike
from proa.nn.initializer import Initializer


class LayerHelper:
    """Makes parameters under one name, and reads the arguments that it was given."""

    get_default_dtype = staticmethod(get_default_dtype)
    set_default_dtype = staticmethod(set_default_dtype)

    def __init__(self, layer_type: str, **kwargs: Any) -> None:
        self.layer_type, self.kwargs = layer_type, kwargs
        self.name: str = kwargs.get("name") or unique_name.generate(layer_type)

    @property
    def param_attr(self) -> ParamAttrLike:
        return ParamAttr._to_attr(self.kwargs.get("param_attr"))

    @property
    def bias_attr(self) -> ParamAttrLike:
        return ParamAttr._to_attr(self.kwargs.get("bias_attr"))

    def multiple_input(self, input_param_name: str = "input") -> list[Tensor]:
        return _listed(self.kwargs.get(input_param_name))

    def input_dtype(self, input_param_name: str = "input") -> dtype | None:
        """The one dtype of the tensors in that argument."""
        found = {each.dtype for each in self.multiple_input(input_param_name)}
        if len(found) > 1:
            raise ValueError(f"{self.layer_type}: {input_param_name} has several dtypes")
        return next(iter(found), None)

    def create_parameter(
        self,
        attr: ParamAttrLike,
        shape: Iterable[Any],
        dtype: DTypeLike | None = None,
        is_bias: bool = False,
        default_initializer: Initializer | None = None,
    ) -> Any:
        """None if `attr` is False."""
        return new_parameter(self.name, shape, dtype, attr, is_bias, default_initializer)

    def create_variable_for_type_inference(
        self, dtype: DTypeLike | None, stop_gradient: bool = False, shape: object = None
    ) -> Tensor:
        """A blank that `append_op` turns into an output, whose dtype and shape the op decides."""
        blank = Tensor()
        blank._blank_stops_gradient = stop_gradient
        return blank

    def append_op(
        self,
        type: str,
        inputs: Mapping[str, Any] | None = None,
        outputs: Mapping[str, Any] | None = None,
        attrs: Mapping[str, Any] | None = None,
        stop_gradient: bool | None = None,
    ) -> None:
        """Runs or traces an op under Paddle 2's names for it, its slots and its attributes. An
        output that is not a blank is written in place."""
        results = _run_by_slots(type, inputs or {}, attrs or {})
        for slot, targets in (outputs or {}).items():
            if slot not in results:
                raise NotImplementedError(f"append_op: in proa, {type} has no output {slot}")
            for target, result in zip(_listed(targets), _listed(results[slot]), strict=True):
                stops = vars(target).pop("_blank_stops_gradient", None)
                if stops is None:
                    target._assign(result)
                else:
                    target._rebind(result.detach() if stops or stop_gradient else result)


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, (list, tuple)) else [value]


def _run_by_slots(op: str, inputs: Mapping[str, Any], attrs: Mapping[str, Any]) -> dict[str, Any]:
    legacy = _lazy.load("proa._legacy_C_ops")  # Its table of ops is slow to load.
    if op not in legacy._OP_NAMES:
        raise NotImplementedError(f"append_op: proa has no op {op}")
    entry, tensors, attributes = legacy.OPS[legacy._OP_NAMES[op]], [], dict(attrs)
    left = {slot: _listed(given) for slot, given in inputs.items() if _listed(given)}
    for each in entry.inputs:
        given = left.pop(each.legacy_slot, None)
        value = given[0] if given and len(given) == 1 and each.kind != "tensors" else given
        if not each.legacy_attribute:
            tensors.append(value)
        elif value is not None:
            attributes[each.legacy_attribute] = value
    if left:
        raise NotImplementedError(f"append_op: in proa, {op} has no input {', '.join(left)}")
    slots = [each.legacy_slot for each in entry.outputs]
    return dict(zip(slots, legacy._run(op, tensors, attributes), strict=True))
