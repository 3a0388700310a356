"""The code that may run inside a trace without being converted: that which is known to depend on
its arguments alone, and to change nothing else. Whatever is not listed is taken to have state."""

import functools
import sys
from collections import deque
from types import BuiltinMethodType, MethodType, ModuleType
from typing import Any

import numpy as np

from proa._C import Tensor

# Packages and modules of proa's, and in some of them the functions that are not pure.
_OWN = {
    "proa": "",
    "proa._C": "__dlpack__ data_ptr from_dlpack live_bytes set_current_gpu set_num_threads",
    "proa._C_ops": "",
    "proa._C.inference": "*",
    "proa._C.random": "*",
    "proa._lazy": "",
    "proa._legacy_C_ops": "",
    "proa._missing": "",
    "proa._parameter": "",
    "proa._refusal": "",
    "proa._unsupported": "",
    "proa.amp": "decorate",
    "proa.amp.grad_scaler": "*",
    "proa.audio": "",
    "proa.autograd": "__enter__ backward",
    "proa.base": "",
    "proa.common_ops_import": "",
    "proa.compat": "",
    "proa.device": "device_guard set_device synchronize",
    "proa.device.cuda": "*",
    "proa.device.streams": "*",
    "proa.distributed": "",
    "proa.distributed.fleet.utils.timer_helper": "*",
    "proa.distribution": "",
    "proa.distribution.kl": "register",
    "proa.fft": "",
    "proa.framework": "set_default_dtype set_device get_flags set_flags",
    "proa.framework.program": "disable_static enable_static",
    "proa.framework.random": "*",
    "proa.incubate": "",
    "proa.incubate.optimizer": "*",
    "proa.jit": "enable_to_static load rollback save",
    "proa.linalg": "",
    "proa.metric": "accumulate reset update",
    "proa.nn": "",
    "proa.nn.clip": "*",
    "proa.nn.init": "*",
    "proa.nn.initializer": "__call__ set_global_initializer",
    "proa.nn.layer.layers": "_cast _move set_state_dict",
    "proa.nn.utils": (
        "clip_grad_norm_ clip_grad_value_ remove_weight_norm spectral_norm "
        "vector_to_parameters weight_norm"
    ),
    "proa.profiler._probes": "",
    "proa.profiler.utils": "in_profiler_mode",
    "proa.regularizer": "",
    "proa.signal": "",
    "proa.special": "",
    "proa.static": "",
    "proa.static._executor": "*",
    "proa.static._moving_average": "*",
    "proa.static.io": "*",
    "proa.tensor": "",
    "proa.tensor._storage": (
        "_copy_from _lend _release _set_dims is_same_shape set set_tensor shape"
    ),
    "proa.tensor.strides": "__init__ get_slice",
    "proa.tensor.to_string": "*",
    "proa.text": "",
    "proa.utils": "",
    "proa.utils._archives": "*",
    "proa.utils._install_check": "*",
    "proa.utils.dlpack": "*",
    "proa.utils.download": "*",
    "proa.utils.environments": "*",
    "proa.version": "",
    "proa.vision.models": "",
    "proa.vision.ops": "",
    "proa.vision.transforms": "",
    "proa.vision.transforms._colour": "*",
    "proa.vision.transforms._warps": "*",
    "proa.vision.transforms._windows": "_get_param _random_sides _traced _window",
}
# The objects of these are no layers, but their methods read attributes that a user may change.
WITH_SETTINGS = ("proa.distribution", "proa.nn.decode", "proa.vision.transforms")
_OTHERS = {
    "builtins": "__import__ breakpoint exec globals id input open print",
    "contextlib": "chdir redirect_stderr redirect_stdout",
    "numpy": "dump fromfile memmap tofile",
    "numpy.lib._npyio_impl": "*",
    "numpy.lib.npyio": "*",
    "numpy.random": "*",
    "operator": "attrgetter methodcaller",
}
# Modules of the standard library that look into their arguments, which are therefore watched.
_LOOKING = {
    "_collections_abc", "argparse", "collections", "contextlib", "copy", "dataclasses",
    "functools", "operator", "types",
}  # fmt: skip
_PLAIN = (
    "_abc _bisect _collections _functools _heapq _operator abc bisect cmath enum fractions heapq "
    "inspect itertools json math numbers re statistics string textwrap typing"
)
_IMPURE = {name: set[str]() for name in (*_LOOKING, *_PLAIN.split())}
_IMPURE |= {module: set(names.split()) for module, names in (_OWN | _OTHERS).items()}

_HEAP_TYPE, IMMUTABLE_TYPE = 1 << 9, 1 << 8  # Bits of a type's __flags__.
_SEEN_THROUGH = (str, bytes, range, frozenset, tuple, list, set, dict, deque, bytearray, type)


def is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in ("proa", "numpy")


@functools.lru_cache(maxsize=4096)
def is_standard(module: str | None) -> bool:
    """A user's module may have the name of one of Python's, so its file is looked at too."""
    top = (module or "").partition(".")[0]
    if top not in sys.stdlib_module_names:
        return False
    file = getattr(sys.modules.get(top), "__file__", None)
    return file is None or file.startswith((sys.base_prefix, sys.base_exec_prefix))


def looks_into_arguments(module: str) -> bool:
    return module.partition(".")[0] in _LOOKING


@functools.lru_cache(maxsize=4096)
def is_pure(module: str, name: str) -> bool:
    """For a function of a library or of Python's. The nearest package that is listed counts."""
    while module not in _IMPURE:
        module = module.rpartition(".")[0]
        if module in ("", "proa"):
            return False
    return _IMPURE[module].isdisjoint((name, "*"))


def _is_written_in_python(kind: type) -> bool:
    return kind.__flags__ & (_HEAP_TYPE | IMMUTABLE_TYPE) == _HEAP_TYPE


def is_pure_builtin(function: Any) -> bool:
    """For a class, or for any other callable that runs no Python code of its own."""
    if isinstance(function, type):
        return all(
            is_pure(kind.__module__, kind.__name__)
            or (_is_written_in_python(kind) and not is_standard(kind.__module__))
            for kind in function.__mro__
        )
    name = getattr(function, "__name__", "")
    owner = getattr(function, "__objclass__", None) or getattr(function, "__self__", None)
    if owner is None or isinstance(owner, ModuleType):
        module = getattr(function, "__module__", None) or type(function).__module__
        # Such an object may have a cache, as lru_cache's has.
        return is_pure(module, name) and not hasattr(function, "cache_info")
    kinds = (owner if isinstance(owner, type) else type(owner)).__mro__
    definer = next((kind for kind in kinds if name in vars(kind)), type(owner))
    return is_pure(definer.__module__, name)


def varies(function: Any) -> bool:
    """Whether it is a clock, or draws from one of Python's or NumPy's random generators."""
    owner = function.__self__ if isinstance(function, (MethodType, BuiltinMethodType)) else None
    if isinstance(owner, ModuleType):
        return owner.__name__ == "time"
    return any(
        kind.__module__.startswith(("_random", "numpy.random")) for kind in type(owner).__mro__
    )


def has_builtin_code(layer: type) -> bool:
    """Whether a kind of Layer is one of proa's, or derives from one."""
    return sum(is_library(kind.__module__) for kind in layer.__mro__) > 1


def has_settings(value: Any) -> bool:
    modules = (kind.__module__ for kind in type(value).__mro__)
    return not isinstance(value, tuple) and any(each.startswith(WITH_SETTINGS) for each in modules)


def has_hidden_attributes(kind: type) -> bool:
    """Whether compiled code finds them somewhere of its own, as for a proxy."""
    definer = getattr(kind.__getattribute__, "__objclass__", object)
    return not is_pure(definer.__module__, "__getattribute__")


def has_hidden_items(kind: type) -> bool:
    """Whether iterating or indexing one reads state that no Python code shows, as an iterator's."""
    if issubclass(kind, (*_SEEN_THROUGH, Tensor, np.generic, np.dtype)):
        return False
    return any(
        name in vars(base) and not _is_written_in_python(base) and base.__module__ != "types"
        for base in kind.__mro__
        for name in ("__getitem__", "__iter__", "__next__")
    )
