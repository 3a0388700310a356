"""Static graphs: tracing, control flow, gradients, and running a graph as one node of the tape.

A *value* is a Tensor that stands for a tensor in a Graph. A *capture* is an eager Tensor, such as a
parameter, that a traced op used: it is known by identity, and read anew on every run. Either may be
written in place, inside a Region too. Later ops see the write, and each run writes a capture back.

Errors are those of `proa._C.eager`. What a trace cannot express raises TracedValueError.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from proa._C.eager import Tensor, dtype

def set_graph(graph: Graph | None) -> Graph | None:
    """Sends every op of this thread to `graph`, or to none. Returns the one before."""

def current_graph() -> Graph | None: ...
def graph_of(x: Tensor) -> Graph | None:
    """The graph that made a value; None for an eager Tensor."""

def identity(x: Tensor) -> int:
    """Equal for Tensors that point at one tensor or value, for as long as that lives."""

def layout_of(x: Tensor) -> int: ...
def constant(x: Tensor) -> Tensor:
    """While tracing, a value that has the present elements of an eager x, and its stop_gradient.
    Otherwise x. It is for a tensor made inside the trace, as by `to_tensor`: shape rules see its
    elements, and a write to it does not outlast the run."""

class Region:
    """A branch, or a loop's body. Ops go into it inside `with region:`, which may come more than
    once, and only where the region was made. One that is never added leaves no trace, not even of
    its in-place writes. Using one of its values outside it raises TracedValueError."""

    @property
    def arguments(self) -> list[Tensor]:
        """A loop's values at the start of a round."""
    def widened(self, values: Sequence[Tensor]) -> Region | None:
        """None if the body's next `values` have the dims that `arguments` claim. Otherwise a new,
        empty body in which the dims that change are unknown, to be traced again. Raises ValueError
        if a dtype or a rank changes."""
    def __enter__(self) -> None: ...
    def __exit__(self, *error: object) -> None: ...

class Graph:
    """A handle: compare two with `==`."""

    def __init__(self, like_eager: bool = False) -> None:
        """`like_eager` is for to_static. A write to an input then reaches the caller's argument,
        and using a tensor after a write to another view of it raises TracedValueError."""
    def input(
        self,
        name: str,
        shape: Sequence[int],
        dtype: dtype,
        stop_gradient: bool = True,
        like: Tensor | None = None,
    ) -> Tensor:
        """-1 is an unknown dim. Names are unique if it is like_eager. It has `like`'s layout."""
    @property
    def inputs(self) -> list[Tensor]:
        """In order. Each has its `name`."""
    @property
    def captures(self) -> list[Tensor]:
        """New Tensor objects, in order of first use; match them with `identity`."""
    @property
    def observed(self) -> list[Tensor]:
        """The eager tensors whose elements Python has read."""
    def is_written(self, x: Tensor) -> bool:
        """Whether an input or a capture has been written in place, perhaps through a view."""
    def check(self, condition: Tensor) -> None:
        """A 0-D bool that each run must find true. Once one is false, loops stop, and the run
        raises ValueError. A saved model leaves it out, as Paddle's predictor does."""
    def branch(self) -> Region: ...
    def add_if(
        self,
        condition: Tensor,
        then_region: Region,
        then_values: Sequence[Tensor],
        else_region: Region,
        else_values: Sequence[Tensor],
    ) -> list[Tensor]:
        """`condition` is a bool of one element. The values agree in number and dtype."""
    def loop(self, initial: Sequence[Tensor]) -> Region: ...
    def add_while(
        self, condition: Tensor, body: Region, next_condition: Tensor, next_values: Sequence[Tensor]
    ) -> list[Tensor]:
        """The values after the last round. The body traces `next_condition` too."""
    def gradients(
        self,
        outputs: Sequence[Tensor],
        inputs: Sequence[Tensor],
        seeds: Sequence[Tensor | None] = (),
        no_grad: Sequence[Tensor] = (),
    ) -> list[Tensor | None]:
        """Appends the gradient for each input, a value or a capture. None where its stop_gradient
        is set, or no output depends on it. They can be differentiated again."""
    def decompose(self, allow: Sequence[str] = (), deny: Sequence[str] = ()) -> None:
        """In place; every value stays valid. Names are such as "pd_op.softmax"."""
    def clone(self, training: bool | None = None) -> Graph:
        """A copy that shares the captures, and accepts the values that this graph has now.

        With `training` False, dropout and batch norm act as in inference, and nothing is written
        back. With True, they act as in training, and batch norm writes its statistics back.
        """
    def compile(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor], write_back: bool = True
    ) -> Function:
        """What computes `outputs` (values or captures) and the write-backs from `inputs` (any
        values of the top level, or captures), as the graph is now. Raises ValueError, naming it, if
        that takes an input that is not listed. The passes run on the first call."""
    @property
    def revision(self) -> int:
        """Grows with every change; a key for a cache of Functions."""
    @property
    def has_gradients(self) -> bool:
        """Gradient rules put the sizes that they see into their ops."""
    def __str__(self) -> str: ...
    def __hash__(self) -> int: ...

class Function:
    @property
    def captures(self) -> list[Tensor]:
        """Those that it reads or writes."""
    def is_stale(self, captures: Sequence[Tensor]) -> bool:
        """Whether to trace again, for these in place of its own: one has another shape, dtype or
        stop_gradient, or a tensor whose elements Python read has been written. It is quick."""
    def __call__(
        self,
        arguments: Sequence[Tensor],
        need_grad: bool = True,
        captures: Sequence[Tensor] | None = None,
    ) -> list[Tensor]:
        """`run_program`. `captures` stand in for its own, as a Scope's tensors do.

        It is recorded if recording is on, and an argument or a capture requires a gradient now.
        It keeps values for backward only if `need_grad`; otherwise backward runs it again. What was
        traced under no_grad has no gradient. A call that raises has written nothing.

        While this thread traces, or if an argument is a value, its ops are added to that graph.
        """
    def add_to(self, graph: Graph, arguments: Sequence[Tensor]) -> list[Tensor]:
        """Adds its ops to this thread's graph, for arguments of any shapes that those ops take."""
    def save(
        self,
        program_path: str,
        parameters_path: str,
        names: Mapping[int, str],
        input_names: Sequence[str],
        output_names: Sequence[str],
        captures: Sequence[Tensor] | None = None,
    ) -> None:
        """PIR JSON and .pdiparams, without the write-backs. `names` has parameter names by the
        `identity` of its own captures; any other capture gets a made-up name."""
    def __str__(self) -> str: ...

class Model:
    """A saved model in any format. Its parameters are the graph's captures."""

    def __init__(self, program_path: str, parameters_path: str | None) -> None:
        """Without their file, the parameters are zeros."""
    @property
    def graph(self) -> Graph: ...
    @property
    def outputs(self) -> list[Tensor]: ...
    @property
    def output_names(self) -> list[str]: ...
    @property
    def parameters(self) -> dict[str, Tensor]:
        """Eager leaves. Integers and batch-norm statistics have stop_gradient set. To train through
        other Tensor objects, such as Parameters, `_rebind` those to these."""

class Op:
    """A handle on an operation. Once that is removed, all but the first three raise ValueError."""

    @property
    def id(self) -> int:
        """Equal for handles on one operation, for as long as one of them lives."""
    @property
    def is_removed(self) -> bool: ...
    @property
    def graph(self) -> Graph: ...
    @property
    def name(self) -> str: ...
    @property
    def input_names(self) -> list[str]: ...
    @property
    def output_names(self) -> list[str]: ...
    @property
    def region_count(self) -> int: ...
    @property
    def has_gradient(self) -> bool: ...
    @property
    def attributes(self) -> dict[str, Any]: ...
    def set_attributes(self, names: tuple[str, ...], values: tuple[Any, ...]) -> None:
        """Those that are left out take their defaults."""

class Editor:
    """Reads and changes a graph's operations. frontend/jit/editor.h describes its methods."""

    def __init__(self, graph: Graph) -> None: ...
    def top_level(self) -> list[Op]: ...
    def region(self, owner: Op, region: int) -> list[Op]: ...
    def arguments(self, owner: Op, region: int) -> list[Tensor]: ...
    def parent(self, op: Op) -> Op | None: ...
    def inputs(self, op: Op) -> list[Tensor | None]: ...
    def results(self, op: Op) -> list[Tensor]: ...
    def definer(self, x: Tensor) -> Op | None: ...
    def uses(self, x: Tensor) -> list[tuple[Op, int]]: ...
    def own(self, x: Tensor) -> Tensor: ...
    def id_of(self, x: Tensor) -> int: ...
    def index_of(self, x: Tensor) -> int: ...
    def is_vector(self, x: Tensor) -> bool: ...
    def type_of(self, x: Tensor) -> str: ...
    def set_operand(self, user: Op, index: int, x: Tensor) -> None: ...
    def replace_all_uses(self, old: Tensor, x: Tensor) -> None: ...
    def remove(self, op: Op) -> None: ...
    def move_before(self, op: Op, next: Op | None) -> None: ...
    def set_insertion_point(self, next: Op | None) -> None: ...
    def insertion_point(self) -> Op | None: ...
    def add_output(self, x: Tensor, name: str) -> None: ...
    def run_passes(
        self, names: Sequence[str], parameters: Sequence[Tensor | None]
    ) -> list[tuple[bool, float]]:
        """For each pass, whether it changed anything, and its seconds."""

def passes() -> dict[str, str]:
    """What each pass does, by name."""
