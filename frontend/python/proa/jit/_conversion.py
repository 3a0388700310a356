"""Makes the converted twin of a function, and watches the variables that it takes from outside."""

import ast
import dis
import weakref
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType, ModuleType

from proa.jit import _logging, _source
from proa.jit._purity import is_library
from proa.jit._rewrite import BLOCK, rewrite
from proa.jit._state import State

_GLOBAL_READS = ("LOAD_GLOBAL", "LOAD_NAME")
_WRITES = ("STORE_GLOBAL", "DELETE_GLOBAL")
_CELL_WRITES = ("STORE_DEREF", "DELETE_DEREF")


@dataclass(frozen=True)
class Names:
    """Those in a function's bytecode, and in that of the functions inside it."""

    globals: frozenset[str]
    assigned_globals: frozenset[str]
    assigned_cells: frozenset[str]
    attributes: frozenset[str]
    reads_shape: bool

    @staticmethod
    def of(code: CodeType) -> "Names":
        steps = [step for part in _source.nested_code(code) for step in dis.get_instructions(part)]
        assigned = frozenset(step.argval for step in steps if step.opname in _WRITES)
        return Names(
            assigned | {step.argval for step in steps if step.opname in _GLOBAL_READS},
            assigned,
            frozenset(step.argval for step in steps if step.opname in _CELL_WRITES),
            frozenset(name for part in _source.nested_code(code) for name in part.co_names),
            any(step.opname == "LOAD_ATTR" and step.argval == "shape" for step in steps),
        )


@dataclass(frozen=True)
class _Conversion:
    code: CodeType | None  # None if there is no source.
    names: Names
    reads: set[str] | None  # The variables that it does more than add to; None for all.


# By file too, since code objects of different files can be equal.
_conversions = weakref.WeakKeyDictionary[CodeType, dict[str, _Conversion]]()
_converted = weakref.WeakValueDictionary[int, CodeType]()

# The modules and packages that `ignore_module` has named.
ignored: set[str] = set()


def is_left_as_written(function: FunctionType) -> bool:
    module = f"{function.__globals__.get('__name__')}."
    is_ignored = any(module.startswith(f"{name}.") for name in ignored)
    return is_ignored or getattr(function, "_not_to_static", False)


def converted_source(function: FunctionType) -> str:
    if (definition := _source.find(function)) is None:
        raise ValueError(f"{function.__qualname__} has no source")
    if not (is_left_as_written(function) or is_library(function.__module__)):
        rewrite(definition)
    definition.node.name = function.__name__
    return ast.unparse(definition.node)


def is_converted(code: CodeType) -> bool:
    return _converted.get(id(code)) is code


def _register(code: CodeType) -> None:
    """A class or a function that was left as it is written does not have the runtime's cell."""
    if _source.RUNTIME in code.co_freevars or code.co_name.startswith(("<", BLOCK)):
        _converted[id(code)] = code
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                _register(constant)


def _conversion_of(function: FunctionType) -> _Conversion:
    original = function.__code__
    known = _conversions.setdefault(original, {})
    if original.co_filename not in known:
        code, reads = None, None
        if definition := _source.find(function):
            reads = rewrite(definition)
            _register(code := _source.build(definition, original))
            if _logging.code.is_on:
                _logging.code.tell(f"to_static converts to:\n{converted_source(function)}")
        known[original.co_filename] = _Conversion(code, Names.of(original), reads)
    return known[original.co_filename]


def watch_variables(
    state: State, function: FunctionType, names: Names, reads: set[str] | None = None
) -> None:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        state.slot(cell, "cell_contents", reads is None or name in reads)
        if name in names.assigned_cells:
            state.suspect(cell, "cell_contents")
    for name in names.globals:
        if name in function.__globals__ or name in names.assigned_globals:
            state.entry(function.__globals__, name, reads is None or name in reads)
    for name in names.assigned_globals:
        state.table(function.__globals__).suspect(name)
    for name in ("__code__", "__defaults__", "__kwdefaults__"):
        state.slot(function, name)


def converted(
    function: FunctionType, state: State | None, runtime: ModuleType
) -> FunctionType | None:
    """A twin that calls into `runtime`, or None if the function has no source."""
    if is_converted(function.__code__):
        return function
    conversion = _conversion_of(function)
    if state:
        watch_variables(state, function, conversion.names, conversion.reads)
    if conversion.code is None:
        return None
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    cells[_source.RUNTIME] = CellType(runtime)
    closure = tuple(cells[name] for name in conversion.code.co_freevars)
    twin = FunctionType(
        conversion.code, function.__globals__, function.__name__, function.__defaults__, closure
    )
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin
