"""Layer, the base of every network."""

from __future__ import annotations

import itertools
import re
import warnings
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from proa import _C
from proa._C import Tensor, Untraced, call_on, ops
from proa._parameter import Parameter
from proa.framework import unique_name
from proa.framework.dtypes import FLOATING, DTypeLike, get_default_dtype, to_dtype
from proa.framework.mode import conversion
from proa.framework.place import gpu_of
from proa.framework.program import Program
from proa.nn._layer_helper import LayerHelper
from proa.nn._lazy_guard import (
    LAZY_HOOK,
    initializing_program,
    new_parameter,
    replace_elements,
    require_initialized,
)
from proa.nn._param_attr import ParamAttrLike
from proa.nn.initializer import Initializer

_L = TypeVar("_L", bound="Layer")
_Member = TypeVar("_Member")
_Kinds: TypeAlias = "type[Layer] | Sequence[type[Layer]] | None"

_WORD_START = re.compile(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])")
# The attributes in which a Layer keeps its members, by name.
MEMBER_TABLES = ("_parameters", "_sub_layers", "_buffers")
_hook_ids = itertools.count()


class HookRemoveHelper:
    """Adds a hook to a table, and can take it out again."""

    def __init__(self, hooks: OrderedDict[int, Any], hook: object) -> None:
        self._hooks = weakref.ref(hooks)
        self._hook_id = next(_hook_ids)
        hooks[self._hook_id] = hook

    def remove(self) -> None:
        hooks = self._hooks()
        if hooks is not None:
            hooks.pop(self._hook_id, None)


def in_declarative_mode() -> bool:
    """Whether `to_static` is tracing."""
    return conversion.apply is not None


def _join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


class Layer:
    """Holds the parameters, buffers and sublayers that are assigned to its attributes.

    Subclasses define `forward`. A Tensor attribute is a buffer that state dicts leave out, unless
    it was registered with `register_buffer`.
    """

    training: bool
    _full_name: str
    _dtype: DTypeLike
    _parameters: OrderedDict[str, Any]
    _buffers: OrderedDict[str, Any]
    _sub_layers: OrderedDict[str, Any]
    _non_persistable_buffer_names_set: set[str]
    _forward_pre_hooks: OrderedDict[int, tuple[Callable[..., Any], bool]]
    _forward_post_hooks: OrderedDict[int, Callable[..., Any]]
    _state_dict_hooks: OrderedDict[int, Callable[..., Any]]

    def __init__(self, name_scope: str | None = None, dtype: DTypeLike = "float32") -> None:
        scope = name_scope or _WORD_START.sub("_", type(self).__name__).lower()
        self.__dict__.update(
            training=True,
            _full_name=unique_name.generate(scope),
            _dtype=dtype,
            _parameters=OrderedDict(),
            _buffers=OrderedDict(),
            _sub_layers=OrderedDict(),
            _non_persistable_buffer_names_set=set(),
            _forward_pre_hooks=OrderedDict(),
            _forward_post_hooks=OrderedDict(),
            _state_dict_hooks=OrderedDict(),
        )

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define forward")

    def __call__(self, /, *inputs: Any, **kwargs: Any) -> Any:
        forward = conversion.forward_of(self) if conversion.forward_of else self.forward
        if not (self._forward_pre_hooks or self._forward_post_hooks):
            return forward(*inputs, **kwargs)
        # The tables are copied because a hook may remove itself.
        for hook, with_kwargs in list(self._forward_pre_hooks.values()):
            before = conversion.apply(hook) if conversion.apply else hook
            changed = before(self, inputs, kwargs) if with_kwargs else before(self, inputs)
            if changed is None:
                continue
            if not with_kwargs:
                inputs = changed if isinstance(changed, tuple) else (changed,)
            elif isinstance(changed, tuple) and len(changed) == 2:
                inputs, kwargs = changed
            else:
                raise RuntimeError("a pre-hook with kwargs must return None or (args, kwargs)")
        outputs = forward(*inputs, **kwargs)
        for hook in list(self._forward_post_hooks.values()):
            after = conversion.apply(hook) if conversion.apply else hook
            changed = after(self, inputs, outputs)
            if changed is not None:
                outputs = changed
        return outputs

    def register_forward_pre_hook(
        self, hook: Callable[..., Any], *, with_kwargs: bool = False
    ) -> HookRemoveHelper:
        """`hook(layer, inputs)` may return other inputs."""
        return HookRemoveHelper(self._forward_pre_hooks, (hook, with_kwargs))

    def register_forward_post_hook(self, hook: Callable[..., Any]) -> HookRemoveHelper:
        """`hook(layer, inputs, outputs)` may return other outputs."""
        return HookRemoveHelper(self._forward_post_hooks, hook)

    def register_state_dict_hook(self, hook: Callable[..., Any]) -> HookRemoveHelper:
        """`hook(state)` may return another state dict."""
        return HookRemoveHelper(self._state_dict_hooks, hook)

    def __getattr__(self, name: str) -> Any:
        own = self.__dict__
        if "_parameters" in own:
            for table in MEMBER_TABLES:
                if name in own[table]:
                    return own[table][name]
            if name == "_helper":
                return LayerHelper(self._full_name, name=self._full_name)
        elif name in Layer.__annotations__:
            raise AttributeError(f"{type(self).__name__} must call super().__init__() first")
        # Repeating the look-up shows the real error of a property that raised AttributeError.
        return object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        own = self.__dict__
        if isinstance(getattr(type(self), name, None), property):
            object.__setattr__(self, name, value)
        elif isinstance(value, Parameter):
            self._store("_parameters", name, value)
        elif name in own.get("_parameters", ()):
            self._empty("_parameters", name, value, "Parameter")
        elif isinstance(value, Layer):
            self._store("_sub_layers", name, value)
        elif name in own.get("_sub_layers", ()):
            self._empty("_sub_layers", name, value, "Layer")
        elif isinstance(value, Tensor) and not value._is_number:
            self._set_buffer(name, value)
        elif name in own.get("_buffers", ()):
            self._empty("_buffers", name, value, "Tensor")
        else:
            object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        for table in MEMBER_TABLES:
            if name in self.__dict__[table]:
                del self.__dict__[table][name]
                self._non_persistable_buffer_names_set.discard(name)
                return
        object.__delattr__(self, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._parameters, *self._sub_layers, *self._buffers]

    def _store(self, table: str, name: str, value: object) -> None:
        own = self.__dict__
        if table not in own:
            raise ValueError(f"{type(self).__name__} must call super().__init__() first")
        own.pop(name, None)
        for other in MEMBER_TABLES:
            if other != table:
                own[other].pop(name, None)
        own[table][name] = value

    def _empty(self, table: str, name: str, value: object, kind: str) -> None:
        if value is not None:
            raise TypeError(f"'{name}' takes a {kind} or None, not a {type(value).__name__}")
        self.__dict__[table][name] = None

    def _set_buffer(self, name: str, value: Tensor) -> None:
        buffers = self.__dict__.get("_buffers", {})
        old = buffers.get(name)
        # Python does not run again when a Program does, so the Program makes the update. to_static
        # repeats the assignment itself.
        if value._is_traced and old is not None and not old._is_traced and not conversion.apply:
            fits = old.shape == value.shape and old.dtype == value.dtype
            if fits or name not in self._non_persistable_buffer_names_set:
                old._assign(value)
                return
        is_new = name not in buffers
        self._store("_buffers", name, value)
        if is_new:
            self._non_persistable_buffer_names_set.add(name)

    def _check_new_member(self, table: str, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a member's name must be a string, not {name!r}")
        if not name or "." in name:
            raise KeyError(f"a member's name must not be empty or have a dot, but is {name!r}")
        if hasattr(self, name) and name not in self.__dict__.get(table, ()):
            raise KeyError(f"{type(self).__name__} already has an attribute '{name}'")

    def add_sublayer(self, name: str, sublayer: _Member) -> _Member:
        if sublayer is not None and not isinstance(sublayer, Layer):
            raise TypeError(f"sublayer '{name}' must be a Layer, not a {type(sublayer).__name__}")
        self._sub_layers[name] = sublayer
        return sublayer

    def add_parameter(self, name: str, parameter: _Member) -> _Member:
        self._check_new_member("_parameters", name)
        if parameter is not None and not isinstance(parameter, Parameter):
            raise TypeError(f"'{name}' must be a Parameter, not a {type(parameter).__name__}")
        self._store("_parameters", name, parameter)
        return parameter

    def register_buffer(self, name: str, tensor: Tensor | None, persistable: bool = True) -> None:
        """Adds a tensor that is not trained, and is in the state dict if `persistable`."""
        self._check_new_member("_buffers", name)
        if tensor is not None and not isinstance(tensor, Tensor):
            raise TypeError(f"buffer '{name}' must be a Tensor, not a {type(tensor).__name__}")
        self._store("_buffers", name, tensor)
        if persistable:
            self._non_persistable_buffer_names_set.discard(name)
        else:
            self._non_persistable_buffer_names_set.add(name)

    def create_parameter(
        self,
        shape: Iterable[Any],
        attr: ParamAttrLike = None,
        dtype: DTypeLike | None = None,
        is_bias: bool = False,
        default_initializer: Initializer | None = None,
        device: Any = None,
    ) -> Any:
        """A Parameter that is named after this layer, or None if `attr` is False."""
        settings = self._full_name, shape, dtype, attr, is_bias, default_initializer
        parameter = call_on(gpu_of(device), new_parameter, *settings)
        if parameter is not None and parameter._init_func is not None:
            self._forward_pre_hooks[LAZY_HOOK] = require_initialized, False
        return parameter

    def _startup_program(self) -> Program:
        """A Program that runs the initializers that `LazyGuard` put off."""
        return initializing_program(self.parameters())

    def create_tensor(
        self,
        name: str | None = None,
        persistable: bool | None = None,
        dtype: DTypeLike | None = None,
    ) -> Tensor:
        """An empty tensor that is named after this layer, for `assign` to fill."""
        with Untraced():
            tensor = ops.full(shape=[0], value=0, dtype=to_dtype(dtype or self._dtype))
        tensor.name = f"{self._full_name}.{name or unique_name.generate('_generated_var')}"
        tensor.persistable = bool(persistable)
        return tensor

    create_variable = create_tensor

    def full_name(self) -> str:
        return self._full_name

    def named_children(self) -> Iterator[tuple[str, Layer]]:
        seen = set()
        for name, layer in self._sub_layers.items():
            if layer is not None and id(layer) not in seen:
                seen.add(id(layer))
                yield name, layer

    def children(self) -> Iterator[Layer]:
        return (layer for _, layer in self.named_children())

    def named_sublayers(
        self,
        prefix: str = "",
        include_self: bool = False,
        layers_set: set[Layer] | None = None,
        remove_duplicate: bool = True,
    ) -> Iterator[tuple[str, Layer]]:
        seen = set() if layers_set is None else layers_set
        if include_self:
            if self in seen:
                return
            if remove_duplicate:
                seen.add(self)
            yield prefix, self
        for name, layer in self._sub_layers.items():
            if layer is not None:
                yield from layer.named_sublayers(_join(prefix, name), True, seen, remove_duplicate)

    def sublayers(self, include_self: bool = False) -> list[Layer]:
        return [layer for _, layer in self.named_sublayers(include_self=include_self)]

    def _members(
        self, table: str, prefix: str, deep: bool, unique: bool
    ) -> Iterator[tuple[str, Any]]:
        seen = set()
        layers = self.named_sublayers(prefix, True, None, unique) if deep else [(prefix, self)]
        for path, layer in layers:
            for name, member in layer.__dict__[table].items():
                if member is not None and not (unique and id(member) in seen):
                    seen.add(id(member))
                    yield _join(path, name), member

    def named_parameters(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        return self._members("_parameters", prefix, include_sublayers, remove_duplicate)

    def parameters(self, include_sublayers: bool = True) -> list[Parameter]:
        return [p for _, p in self.named_parameters(include_sublayers=include_sublayers)]

    def named_buffers(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return self._members("_buffers", prefix, include_sublayers, remove_duplicate)

    def buffers(self, include_sublayers: bool = True) -> list[Tensor]:
        return [b for _, b in self.named_buffers(include_sublayers=include_sublayers)]

    def apply(self: _L, fn: Callable[[Layer], object]) -> _L:
        """Calls `fn` on every sublayer, children first, and then on this layer."""
        for layer in self.children():
            layer.apply(fn)
        fn(self)
        return self

    def train(self: _L) -> _L:
        for layer in self.sublayers(include_self=True):
            layer.training = True
        return self

    def eval(self: _L) -> _L:
        for layer in self.sublayers(include_self=True):
            layer.training = False
        return self

    def clear_gradients(self, set_to_zero: bool = True) -> None:
        for parameter in self.parameters():
            if parameter.trainable:
                parameter.clear_grad(set_to_zero)

    def _collect(
        self, state: Any, deep: bool, prefix: str, use_hook: bool, keep_vars: bool, transient: bool
    ) -> Any:
        state = OrderedDict() if state is None else state
        hidden = () if transient else self._non_persistable_buffer_names_set
        buffers = [item for item in self._buffers.items() if item[0] not in hidden]
        for name, tensor in (*self._parameters.items(), *buffers):
            if tensor is not None:
                state[prefix + name] = tensor if keep_vars else tensor.detach()
        for name, layer in self._sub_layers.items() if deep else ():
            if layer is not None:
                layer._collect(state, deep, f"{prefix}{name}.", use_hook, keep_vars, transient)
        for hook in self._state_dict_hooks.values() if use_hook else ():
            changed = hook(state)
            state = state if changed is None else changed
        return state

    def state_dict(
        self,
        destination: dict[str, Tensor] | None = None,
        include_sublayers: bool = True,
        structured_name_prefix: str = "",
        use_hook: bool = True,
        keep_vars: bool = True,
    ) -> dict[str, Tensor]:
        """The parameters and persistable buffers themselves, not copies, by dotted path."""
        state: dict[str, Tensor] = self._collect(
            destination, include_sublayers, structured_name_prefix, use_hook, keep_vars, False
        )
        return state

    def to_static_state_dict(
        self,
        destination: dict[str, Tensor] | None = None,
        include_sublayers: bool = True,
        structured_name_prefix: str = "",
        use_hook: bool = True,
        keep_vars: bool = True,
    ) -> dict[str, Tensor]:
        """As state_dict, with every buffer."""
        state: dict[str, Tensor] = self._collect(
            destination, include_sublayers, structured_name_prefix, use_hook, keep_vars, True
        )
        return state

    def set_state_dict(
        self, state_dict: Mapping[str, Any], use_structured_name: bool = True
    ) -> tuple[list[str], list[str]]:
        """Copies tensors or arrays in, and returns the missing and the unexpected keys.

        An entry that is absent or has another shape is skipped with a warning. One of another dtype
        raises, before anything is written.
        """
        missing, matched = [], []
        for path, tensor in self._collect(None, True, "", False, True, False).items():
            key = path if use_structured_name else tensor.name
            value = state_dict.get(key)
            if value is not None and not isinstance(value, Tensor):
                value = _C.to_tensor(np.asarray(value))
            if value is None or value.shape != tensor.shape:
                # Toolkits tell the two cases apart by these words, which are Paddle's.
                found = (
                    "is not found in the provided dict"
                    if value is None
                    else f"has shape {value.shape}, but the expected shape is {tensor.shape}"
                )
                warnings.warn(f"skipped {key}: it {found}", stacklevel=2)
                missing.append(key)
            elif value.dtype != tensor.dtype:
                raise ValueError(f"{key} must be {tensor.dtype.name}, but is {value.dtype.name}")
            else:
                matched.append((key, tensor, value))
        with Untraced():
            for _, tensor, value in matched:
                tensor.set_value(value)
        used = {key for key, _, _ in matched}
        return missing, [key for key in state_dict if key not in used]

    set_dict = set_state_dict
    load_dict = set_state_dict

    def _cast(self: _L, dtype: DTypeLike, excluded: _Kinds = None) -> _L:
        target = to_dtype(dtype)
        if target not in FLOATING:
            raise ValueError(f"a layer's dtype must be a floating one, not {target.name}")
        kinds = (excluded,) if isinstance(excluded, type) else tuple(excluded or ())
        for layer in self.sublayers(include_self=True):
            if type(layer) not in kinds:
                layer._cast_own(target)
        return self

    def _cast_own(self, target: Any) -> None:
        """Its own floating tensors and their gradients, and not those of its sublayers."""
        self._dtype = target
        for tensor in (*self.parameters(False), *self.buffers(False)):
            if tensor.dtype in FLOATING and tensor.dtype != target:
                grad = tensor.grad
                tensor.clear_grad(False)
                with Untraced():
                    replace_elements(tensor, ops.cast(tensor.detach(), dtype=target))
                    if grad is not None:
                        tensor.grad = ops.cast(grad.detach(), dtype=target)

    def _move(self, gpu: int | None) -> None:
        for tensor in (*self.parameters(), *self.buffers()):
            if tensor._gpu != gpu:
                with Untraced():
                    moved = tensor.detach()._on(gpu)
                replace_elements(tensor, moved)

    def to(
        self: _L, device: Any = None, dtype: DTypeLike | None = None, blocking: bool | None = None
    ) -> _L:
        """In place: moves the parameters, their gradients and the buffers to `device`, and casts
        the floating ones to `dtype`."""
        if not isinstance(blocking, bool | None):
            raise AssertionError(f"blocking must be a bool or None, not {blocking!r}")
        if device is not None:
            self._move(gpu_of(device))
        return self if dtype is None else self._cast(dtype)

    def astype(self: _L, dtype: DTypeLike) -> _L:
        """Unlike `to`, it casts parameters to and from any dtype."""
        try:
            target = to_dtype(dtype)
        except TypeError as error:
            raise ValueError(str(error)) from None
        for parameter in self.parameters():
            if parameter.dtype != target and not {parameter.dtype, target} <= FLOATING:
                parameter.clear_grad(False)
                with Untraced():
                    parameter._share(ops.cast(parameter.detach(), dtype=target))
        return self._cast(target) if target in FLOATING else self

    def float(self: _L, excluded_layers: _Kinds = None) -> _L:
        return self._cast("float32", excluded_layers)

    def float16(self: _L, excluded_layers: _Kinds = None) -> _L:
        return self._cast("float16", excluded_layers)

    def bfloat16(self: _L, excluded_layers: _Kinds = None) -> _L:
        return self._cast("bfloat16", excluded_layers)

    def extra_repr(self) -> str:
        """What repr shows of this layer's own settings."""
        return ""

    def __repr__(self) -> str:
        extra = self.extra_repr()
        lines = [f"({name}): {layer!r}" for name, layer in self._sub_layers.items()]
        if "\n" in extra:
            extra, lines = "", [extra, *lines]
        body = "".join(f"\n{line}" for line in lines).replace("\n", "\n  ")
        return f"{type(self).__name__}({extra}{body}" + ("\n)" if lines else ")")


class BuiltinLayer(Layer):
    """A layer whose plain attributes are its settings, and are shown by repr."""

    def __init__(self) -> None:
        super().__init__()
        self._dtype = get_default_dtype()

    def extra_repr(self) -> str:
        settings = {
            k: v
            for k, v in self.__dict__.items()
            if k not in Layer.__annotations__ and not k.endswith("_attr")
        }
        shown = {k: v for k, v in settings.items() if v is not None and not callable(v)}
        return ", ".join(f"{key.lstrip('_')}={value}" for key, value in shown.items())
