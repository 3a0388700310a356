"""The parts of a Program: Blocks, Operations, their operands, and a Tensor's side as a Value.

Each is a handle. Using one after its op has been removed raises ValueError.
"""

from __future__ import annotations

import operator
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from proa import _missing
from proa._C import Tensor
from proa._C.graph import Editor, Graph, Op, current_graph, graph_of, identity
from proa._parameter import Parameter
from proa.framework.place import CPUPlace
from proa.framework.scope import declared

# The Program of each graph that has one.
programs: weakref.WeakValueDictionary[Graph, Any] = weakref.WeakValueDictionary()


def _own(x: Tensor, graph: Graph) -> Tensor:
    """For a parameter, the object that its Layer holds."""
    if x._is_traced:
        return x
    known = declared([x])[0]
    if known is None and (program := programs.get(graph)):
        known = program._shared.get(identity(x))
    return x if known is None else known


def _graph_of(x: Tensor) -> Graph:
    """A parameter is a value of the program that is being built, or else of the last to use it."""
    if not isinstance(x, Tensor):
        raise TypeError(f"a Value is needed here, not a {type(x).__name__}")
    graph = graph_of(x) or current_graph()
    if not x._is_traced:
        users = [each for each in programs if identity(x) in map(identity, each.captures)]
        graph = users[-1] if users and graph not in users else graph
    if graph is None:
        raise ValueError("an eager tensor is not a value of any program")
    return graph


def _editor(x: Tensor) -> Editor:
    return Editor(_graph_of(x))


class OpOperand:
    """One use of a value."""

    def __init__(self, owner: Operation, index: int) -> None:
        self._owner, self._index = owner, index

    def owner(self) -> Operation:
        return self._owner

    def index(self) -> int:
        return self._index

    def source(self) -> Tensor:
        return self._owner.operand_source(self._index)

    def set_source(self, value: Tensor) -> None:
        """It must have the dtype of the present one."""
        self._owner._editor.set_operand(self._owner._op, self._index, value)


class Operation:
    """An op of a Program."""

    def __init__(self, op: Op) -> None:
        self._op, self._editor = op, Editor(op.graph)

    def name(self) -> str:
        """Such as "pd_op.matmul"."""
        return self._op.name

    def id(self) -> int:
        return self._op.id

    def num_operands(self) -> int:
        return len(self.operands_source())

    def operands(self) -> list[OpOperand]:
        return [OpOperand(self, i) for i in range(self.num_operands())]

    def operand(self, index: int) -> OpOperand:
        return self.operands()[self._checked(index, self.num_operands(), "operand")]

    def operands_source(self) -> list[Any]:
        """None stands for an optional one that is absent."""
        return [x if x is None else _own(x, self._op.graph) for x in self._editor.inputs(self._op)]

    def operand_source(self, index: int) -> Tensor:
        sources = self.operands_source()
        found: Tensor = sources[self._checked(index, len(sources), "operand")]
        return found

    def num_results(self) -> int:
        return len(self.results())

    def results(self) -> list[Tensor]:
        return [_own(x, self._op.graph) for x in self._editor.results(self._op)]

    def result(self, index: int) -> Tensor:
        results = self.results()
        return results[self._checked(index, len(results), "result")]

    def _checked(self, index: int, count: int, what: str) -> int:
        if not 0 <= operator.index(index) < count:
            raise ValueError(f"{self.name()} has {count} {what}s, so there is no {what} {index}")
        return index

    def _slots(self, names: list[str]) -> list[str]:
        if self.name().startswith("builtin."):
            raise ValueError(f"the operands and results of {self.name()} have no names")
        return names

    def get_input_names(self) -> list[str]:
        return self._slots(self._op.input_names)

    def get_output_names(self) -> list[str]:
        return self._slots(self._op.output_names)

    def get_attr_names(self) -> list[str]:
        return list(self._op.attributes)

    def attrs(self) -> dict[str, Any]:
        """A copy. `stop_gradient` has a flag for each result."""
        found, results = self._op.attributes, self.results()
        if self.name() == "builtin.parameter":
            found = {"parameter_name": results[0].name}
        elif self.name() == "pd_op.data":
            found |= {"shape": results[0].shape, "dtype": results[0].dtype}
        if self.name() in ("pd_op.data", "pd_op.full", "pd_op.full_int_array"):
            found["place"] = CPUPlace()
        return found | {"stop_gradient": [x.stop_gradient for x in results]}

    def has_attr(self, name: str) -> bool:
        return name in self.attrs()

    def _attr(self, name: str) -> Any:
        if name not in (found := self.attrs()):
            raise ValueError(f"{self.name()} has no attribute {name!r}")
        return found[name]

    def _set_attr(self, name: str, value: Any) -> None:
        """The op must have such an attribute, and its results must keep their dtypes."""
        found = self._op.attributes
        if name not in found:
            raise ValueError(f"{self.name()} has no attribute {name!r}")
        found[name] = value
        self._op.set_attributes(tuple(found), tuple(found.values()))

    bool_attr = int_attr = str_attr = _attr
    set_bool_attr = set_int_attr = set_int_array_attr = set_str_attr = _set_attr

    def num_regions(self) -> int:
        return self._op.region_count

    def blocks(self) -> list[Block]:
        """A branch's two, or a loop's body."""
        return [Block(self._op.graph, self, i) for i in range(self.num_regions())]

    def get_parent_block(self) -> Block:
        parent = self._editor.parent(self._op)
        if parent is None:
            return Block(self._op.graph)
        return next(block for block in Operation(parent).blocks() if self in block.ops)

    def _as(self, name: str) -> Operation:
        if self.name() != name:
            raise ValueError(f"this is a {self.name()}, and not a {name}")
        return self

    def as_if_op(self) -> Operation:
        return self._as("pd_op.if")

    def as_while_op(self) -> Operation:
        return self._as("pd_op.while")

    def as_operation(self) -> Operation:
        return self

    def true_block(self) -> Block:
        return self.as_if_op().blocks()[0]

    def false_block(self) -> Block:
        return self.as_if_op().blocks()[1]

    def body(self) -> Block:
        return self.as_while_op().blocks()[0]

    def block_arguments(self) -> list[Tensor]:
        return self.body().args()

    def cond(self) -> Tensor:
        return self.operand_source(0)

    def replace_all_uses_with(self, values: list[Tensor]) -> None:
        """One for each result."""
        results = self.results()
        if len(values) != len(results):
            raise ValueError(f"{self.name()} has {len(results)} results, not {len(values)}")
        for old, new in zip(results, values, strict=True):
            self._editor.replace_all_uses(old, new)

    def move_before(self, other: Operation) -> None:
        """Within its block."""
        self._editor.move_before(self._op, other._op)

    def erase(self) -> None:
        """Its results must have no uses."""
        self._editor.remove(self._op)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Operation) and self._op.id == other._op.id

    def __hash__(self) -> int:
        return self._op.id

    def __repr__(self) -> str:
        return "Operation(removed)" if self._op.is_removed else f"Operation({self.name()})"

    def __str__(self) -> str:
        if self._op.is_removed:
            return repr(self)
        inputs, outputs = (
            ", ".join("_" if x is None else self._editor.type_of(x) for x in values)
            for values in (self.operands_source(), self.results())
        )
        return f"{self.name()} {self._op.attributes} : ({inputs}) -> ({outputs})"


class Block:
    """The top level of a Program, a branch, or a loop's body."""

    def __init__(self, graph: Graph, owner: Operation | None = None, region: int = 0) -> None:
        self._graph, self._editor, self._region = graph, Editor(graph), region
        self.parent_op = owner
        self._program = programs.get(graph)  # So that it lives as long as this does.

    @property
    def program(self) -> Any:
        if self._program is None:
            raise ValueError("this block's Program is gone, or is still being traced")
        return self._program

    @property
    def parent_block(self) -> Block | None:
        return self.parent_op.get_parent_block() if self.parent_op else None

    @property
    def ops(self) -> list[Operation]:
        """A copy, in order."""
        if self.parent_op is None:
            return list(map(Operation, self._editor.top_level()))
        return list(map(Operation, self._editor.region(self.parent_op._op, self._region)))

    def _walk(self) -> Iterator[Operation]:
        for op in self.ops:
            yield op
            for block in op.blocks():
                yield from block._walk()

    def args(self) -> list[Tensor]:
        """A loop's values at the start of a round."""
        owner = self.parent_op
        return self._editor.arguments(owner._op, self._region) if owner else []

    def num_ops(self) -> int:
        return len(self.ops)

    __len__ = num_ops

    def __bool__(self) -> bool:
        return True

    def empty(self) -> bool:
        return not self.ops

    def front(self) -> Operation:
        return self.ops[0]

    def back(self) -> Operation:
        return self.ops[-1]

    def _member(self, op: Operation) -> Op:
        if op.get_parent_block() != self:
            raise ValueError(f"{op.name()} is in another block")
        return op._op

    def remove_op(self, op: Operation) -> None:
        """Its results must have no uses."""
        self._editor.remove(self._member(op))

    def move_op(self, op: Operation, offset: int) -> None:
        """To before the op that is now at that place."""
        self._editor.move_before(self._member(op), self.ops[offset]._op)

    def move_op_to_block_end(self, op: Operation) -> None:
        self._editor.move_before(self._member(op), None)

    def all_parameters(self) -> list[Parameter]:
        return list(self.program.all_parameters())

    def has_var(self, name: str) -> bool:
        return any(value.name == name for value in self.program._named())

    def var(self, name: str) -> Tensor:
        value: Tensor
        for value in self.program._named():
            if value.name == name:
                return value
        raise ValueError(f"the program has no input or parameter named {name!r}")

    def _key(self) -> tuple[Any, ...]:
        return self._graph, self.parent_op, self._region

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Block) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __str__(self) -> str:
        return "\n".join(map(str, self.ops))


class IrMapping:
    """Given to `Program.clone`, it finds the copy's value for each of the original's."""

    def __init__(self) -> None:
        self._target: Graph | None = None
        self._added: dict[int, tuple[Tensor, Tensor]] = {}

    def add(self, value: Tensor, other: Tensor) -> None:
        self._added[identity(value)] = value, other

    def look_up(self, value: Tensor) -> Tensor:
        if identity(value) in self._added:
            return self._added[identity(value)][1]
        if self._target is None:
            raise ValueError("nothing has been mapped to this value")
        return _own(Editor(self._target).own(value), self._target)

    def has(self, value: Tensor) -> bool:
        try:
            self.look_up(value)
        except ValueError:
            return False
        return True


class _ValueType(type):
    def __instancecheck__(cls, instance: object) -> bool:
        if not isinstance(instance, Tensor):
            return False
        return instance._is_traced or (current_graph() is not None and instance.persistable)

    def __getattr__(cls, name: str) -> Any:
        return getattr(Tensor, name)


class Value(metaclass=_ValueType):
    """What a Tensor is an instance of while it stands for a result in a program. Every Tensor has
    these members, and an eager one that the present program does not use raises ValueError."""

    def get_defining_op(self: Any) -> Operation | None:
        """None for a loop's argument."""
        op = _editor(self).definer(self)
        return Operation(op) if op else None

    def all_used_ops(self: Any) -> list[Operation]:
        """One for each use, the latest first."""
        return [Operation(op) for op, _ in _editor(self).uses(self)]

    def first_use(self: Any) -> OpOperand | None:
        return next((OpOperand(Operation(op), i) for op, i in _editor(self).uses(self)), None)

    def use_empty(self: Any) -> bool:
        return not _editor(self).uses(self)

    def has_one_use(self: Any) -> bool:
        return len(_editor(self).uses(self)) == 1

    def replace_all_uses_with(self: Any, value: Tensor) -> None:
        """It must have the same dtype, and be defined before those uses by the time of a run."""
        Editor(graph_of(self) or _graph_of(value)).replace_all_uses(self, value)

    def is_same(self: Any, other: Tensor) -> bool:
        if not (self._is_traced and other._is_traced):
            return bool(self._is_same(other))
        return graph_of(self) == graph_of(other) and (
            self._is_same(other) or _editor(self).id_of(self) == _editor(other).id_of(other)
        )

    def hash(self: Any) -> int:
        """Equal for values that are the same."""
        return _editor(self).id_of(self) if self._is_traced else identity(self)

    def index(self: Any) -> int:
        """Its place among its op's results."""
        return _editor(self).index_of(self)

    def is_dense_tensor_type(self: Any) -> bool:
        return not (self._is_traced and _editor(self).is_vector(self))

    def is_dense_tensor_array_type(self: Any) -> bool:
        return False

    def is_combine(self: Any) -> bool:
        """Whether it is a list of tensors."""
        return not self.is_dense_tensor_type()

    def initialized(self: Any) -> bool:
        """Whether it is still in its program."""
        try:
            _editor(self).id_of(self)
        except ValueError:
            return False
        return True


def _of_values(name: str, get: Callable[[Tensor], Any]) -> property:
    """An attribute that an eager tensor lacks, until one is set."""

    def read(x: Tensor) -> Any:
        if name in vars(x):
            return vars(x)[name]
        if not isinstance(x, Value):
            raise AttributeError(f"an eager Tensor has no attribute {name!r}")
        return get(x)

    return property(read, lambda x, value: vars(x).__setitem__(name, value))


def block_of(x: Tensor) -> Block:
    """That of the op which gives a value."""
    op = _editor(x).definer(x) if Value.initialized(x) else None
    return Operation(op).get_parent_block() if op else Block(_graph_of(x))


# Every class has these, so the metaclass is never asked for them.
for _name in ("__eq__", "__ge__", "__gt__", "__le__", "__lt__", "__ne__"):
    setattr(Value, _name, getattr(Tensor, _name))
for _name in ("__or__", "__ror__"):
    setattr(Value, _name, lambda x, y, name=_name: getattr(x, name)(y))
for _name, _member in vars(Value).items():
    if not _name.startswith("_"):
        setattr(Tensor, _name, _member)
for _name, _get in (
    ("id", lambda x: f"{Value.hash(x):#x}"),
    ("is_parameter", lambda x: isinstance(x, Parameter)),
):
    setattr(Tensor, _name, _of_values(_name, _get))

_missing.explain_missing_names(__name__)
