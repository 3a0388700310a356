"""Tensors and autograd. `proa._C` has all of these names too, as in `_C.Tensor`.

A bad shape, dtype or attribute raises ValueError; an index out of range, IndexError; an argument
of the wrong kind, TypeError; misuse of the tape, RuntimeError; and what proa lacks,
NotImplementedError.
"""

import enum
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, ParamSpec, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from proa._C._methods import Methods

_P = ParamSpec("_P")
_R = TypeVar("_R")
_Operand: TypeAlias = Tensor | complex | np.generic | NDArray[Any] | Sequence[Any]

class TracedValueError(RuntimeError):
    """The elements, or an unknown size, of a value in a Program were asked for."""

class RangeError(IndexError, ValueError):
    """An index is out of range."""

class dtype(enum.Enum):
    """`name` is such as "float32", and str() such as "paddle.float32"."""

    bool = 0
    uint8 = 1
    int8 = 2
    int16 = 3
    int32 = 4
    int64 = 5
    float16 = 6
    bfloat16 = 7
    float32 = 8
    float64 = 9
    complex64 = 10
    complex128 = 11

_DType: TypeAlias = dtype

class HookHandle:
    def remove(self) -> bool: ...

class GradNode:
    """A node of the tape."""

    def name(self) -> str: ...
    @property
    def next_functions(self) -> list[GradNode]:
        """Those of its inputs that require a gradient."""

class Tensor(Methods):
    """An eager tensor, or a value in a Program.

    It can be subclassed, and has a __dict__ and weak references. It hashes by identity. As in
    Paddle, `x += y` makes a new tensor. At run time the members of `Methods` are its own, and it
    has no base class.
    """

    name: str  # Made up when it is first read, unless it was set or the value has one.
    stop_gradient: bool
    grad: Tensor | None
    def __init__(
        self,
        value: Tensor | NDArray[Any] | Sequence[Any] | int | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        """A new leaf on an eager tensor's elements, a Program's value, or a copy of an array.

        A list becomes float32, and integers are the shape of float32 zeros. `_initialize` reads
        any other arguments.
        """
    def __setattr__(self, name: str, value: Any) -> None: ...
    @property
    def shape(self) -> list[int]:
        """With -1 for an unknown dim."""
    @property
    def dtype(self) -> _DType: ...
    @property
    def ndim(self) -> int: ...
    @property
    def is_leaf(self) -> bool: ...
    @property
    def inplace_version(self) -> int: ...
    @property
    def strides(self) -> list[int]: ...
    @property
    def _is_traced(self) -> bool: ...
    def is_contiguous(self) -> bool: ...
    def data_ptr(self) -> int: ...
    def numpy(self, flag: bool = ..., /) -> NDArray[Any]:
        """A copy. As in Paddle, uint16 stands for bfloat16."""
    def item(self, *index: int) -> Any: ...
    def detach(self) -> Tensor: ...
    def set_value(self, value: Tensor | NDArray[Any]) -> None:
        """Overwrites the elements, unrecorded. The shape and dtype must match."""
    def _assign(self, value: Tensor) -> None:
        """In place, takes the elements and the history of a tensor of this shape and dtype."""
    def _copy(self) -> Tensor:
        """A copy that gradients pass through. In a program it is a new tensor, but costs no op."""
    def _diagonal(self, offset: int) -> Tensor:
        """A view of a diagonal of an eager tensor's last two axes."""
    def _windows(self, axis: int, size: int, step: int) -> Tensor:
        """The view that `unfold` gives of an eager tensor."""
    def _strided(
        self, shape: Sequence[int], strides: Sequence[int], offset: int, dtype: _DType, /
    ) -> Tensor:
        """Any view of the memory that an eager tensor lies in. The offset is in bytes."""
    def _offset(self) -> int:
        """Of its first element in that memory, in bytes."""
    def _holder_size(self) -> int:
        """Of that memory, in bytes."""
    def _is_shared_buffer_with(self, other: Tensor, /) -> bool: ...
    def _bump_inplace_version(self) -> None: ...
    def _mark_view(self, base: Tensor, retake: Callable[[Tensor], Tensor]) -> None:
        """Tells a program that in eager mode this would be `retake(base)`, on the same elements."""
    def _share(self, value: Tensor) -> None:
        """Makes this eager tensor a view of `value`, whatever its shape and dtype; unrecorded."""
    def _rebind(self, value: Tensor) -> None:
        """Points this object, and no other, at what `value` points at."""
    @property
    def _gpu(self) -> int | None:
        """The index of the GPU that it is on, or None for the CPU."""
    def _on(self, gpu: int | None) -> Tensor:
        """Itself if it is on that device, and otherwise a copy that gradients pass through."""
    def _beside(self, other: Tensor) -> Tensor:
        """Likewise, on the device of `other`."""
    def _is_same(self, other: Tensor) -> bool:
        """Whether both point at one tensor or value."""
    def backward(self, grad_tensor: Tensor | None = None, retain_graph: bool = False) -> None: ...
    def register_hook(self, hook: Callable[[Tensor], Tensor | None]) -> HookHandle: ...
    def _register_backward_hook(self, hook: Callable[[], object]) -> None:
        """Calls `hook` each time that a pass has added to this leaf's gradient."""
    @property
    def grad_fn(self) -> GradNode | None: ...
    def retain_grads(self) -> None: ...
    def clear_grad(self, set_to_zero: bool = True) -> None:
        """Zeros cost nothing until they are read."""
    def clear_gradient(self, set_to_zero: bool = True) -> None: ...
    def atleast_1d(self) -> Tensor: ...
    def atleast_2d(self) -> Tensor: ...
    def atleast_3d(self) -> Tensor: ...
    broadcast_shape: ClassVar[Callable[..., Any]]
    broadcast_shapes: ClassVar[Callable[..., Any]]
    create_parameter: ClassVar[Callable[..., Any]]
    create_tensor: ClassVar[Callable[..., Any]]
    multiplex: ClassVar[Callable[..., Any]]
    @property
    def block(self) -> Any: ...
    @property
    def type(self) -> Any: ...
    # As a value of a Program. See `proa.pir.Value`.
    @property
    def id(self) -> str: ...
    @property
    def is_parameter(self) -> bool: ...
    def all_used_ops(self) -> list[Any]: ...
    def first_use(self) -> Any: ...
    def get_defining_op(self) -> Any: ...
    def has_one_use(self) -> bool: ...
    def hash(self) -> int: ...
    def index(self) -> int: ...
    def initialized(self) -> bool: ...
    def is_combine(self) -> bool: ...
    def is_dense_tensor_array_type(self) -> bool: ...
    def is_dense_tensor_type(self) -> bool: ...
    def is_same(self, other: Tensor) -> bool: ...
    def replace_all_uses_with(self, value: Tensor) -> None: ...
    def use_empty(self) -> bool: ...
    def stft(
        self,
        n_fft: int,
        hop_length: int | None = None,
        win_length: int | None = None,
        window: Tensor | None = None,
        center: bool = True,
        pad_mode: str = "reflect",
        normalized: bool = False,
        onesided: bool | None = None,
        name: str | None = None,
    ) -> Tensor: ...
    def istft(
        self,
        n_fft: int,
        hop_length: int | None = None,
        win_length: int | None = None,
        window: Tensor | None = None,
        center: bool = True,
        normalized: bool = False,
        onesided: bool = True,
        length: int | None = None,
        return_complex: bool = False,
        name: str | None = None,
    ) -> Tensor: ...
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]: ...
    def __dlpack__(self, **options: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __getitem__(self, index: Any) -> Tensor: ...
    def __setitem__(self, index: Any, value: _Operand) -> None: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Tensor]: ...
    def __bool__(self) -> bool: ...
    def __int__(self) -> int: ...
    def __index__(self) -> int: ...
    def __float__(self) -> float: ...
    def __complex__(self) -> complex: ...
    def __hash__(self) -> int: ...
    def __neg__(self) -> Tensor: ...
    def __pos__(self) -> Self: ...
    def __abs__(self) -> Tensor: ...
    def __add__(self, other: _Operand) -> Tensor: ...
    def __radd__(self, other: _Operand) -> Tensor: ...
    def __sub__(self, other: _Operand) -> Tensor: ...
    def __rsub__(self, other: _Operand) -> Tensor: ...
    def __mul__(self, other: _Operand) -> Tensor: ...
    def __rmul__(self, other: _Operand) -> Tensor: ...
    def __truediv__(self, other: _Operand) -> Tensor: ...
    def __rtruediv__(self, other: _Operand) -> Tensor: ...
    def __floordiv__(self, other: _Operand) -> Tensor: ...
    def __rfloordiv__(self, other: _Operand) -> Tensor: ...
    def __mod__(self, other: _Operand) -> Tensor: ...
    def __rmod__(self, other: _Operand) -> Tensor: ...
    def __pow__(self, other: _Operand) -> Tensor: ...
    def __rpow__(self, other: _Operand) -> Tensor: ...
    def __matmul__(self, other: _Operand) -> Tensor: ...
    def __rmatmul__(self, other: _Operand) -> Tensor: ...
    def __lt__(self, other: _Operand) -> Tensor: ...
    def __le__(self, other: _Operand) -> Tensor: ...
    def __gt__(self, other: _Operand) -> Tensor: ...
    def __ge__(self, other: _Operand) -> Tensor: ...
    def __eq__(self, other: object) -> Tensor: ...  # type: ignore[override]
    def __ne__(self, other: object) -> Tensor: ...  # type: ignore[override]

def to_tensor(array: NDArray[Any]) -> Tensor:
    """An eager copy with the array's dtype, even while tracing. Its stop_gradient is True."""

def from_dlpack(source: Any, may_copy: bool, must_copy: bool) -> Tensor:
    """Shares the memory of a capsule, or of an object with __dlpack__; copies what is read-only."""

def promote(x: _Operand, y: _Operand) -> tuple[Tensor, Tensor]:
    """Both as tensors of the dtype that `x + y` has. At least one is a Tensor."""

def promote_types(x: dtype, y: dtype) -> dtype: ...
def set_advanced_indexing(
    getitem: Callable[[Tensor, tuple[Any, ...]], Tensor],
    setitem: Callable[[Tensor, tuple[Any, ...], Any], None],
) -> None:
    """Who gets an index, always as a tuple, that has anything but integers, slices, None, Ellipsis
    and 0-D integer tensors."""

def is_grad_enabled() -> bool: ...
def set_grad_enabled(enabled: bool) -> None:
    """For this thread."""

def set_pack_hook(pack: Callable[[Tensor], Callable[[], Tensor]] | None) -> None:
    """For this thread. It takes each tensor saved for backward, and gives the way back to it."""

def backward(
    outputs: Sequence[Tensor], seeds: Sequence[Tensor | None] = (), retain_graph: bool = False
) -> None: ...
def add_backward_final_hook(hook: Callable[[], object]) -> None:
    """Calls `hook` once, at the end of this thread's next backward pass."""

def grad(
    outputs: Sequence[Tensor],
    inputs: Sequence[Tensor],
    seeds: Sequence[Tensor | None] = (),
    retain_graph: bool | None = None,
    create_graph: bool = False,
    allow_unused: bool = False,
    no_grad_vars: Sequence[Tensor] = (),
) -> list[Tensor | None]: ...
def record(
    name: str,
    inputs: Sequence[Tensor],
    outputs: Sequence[Tensor],
    backward: Callable[[list[Tensor | None]], Sequence[Tensor | None]],
    materialize_grads: bool = True,
) -> list[Tensor]:
    """Puts one node on the tape, if recording is on and an input requires a gradient.

    Returns new tensors on the elements of `outputs`, with the node as their history. `backward`
    maps a gradient for each output (zeros for one that got none, or None without
    `materialize_grads`) to one for each input. It is dropped, with all that it holds, once it has
    run, unless the graph is retained. An output on the elements of an input is copied.
    """

class SavedTensor:
    """Keeps a tensor for backward."""

    def __init__(self, tensor: Tensor, is_output: bool = False) -> None:
        """`is_output` says that the node which made the tensor is the one that will hold this."""
    def unpack(self, user: str) -> Tensor:
        """With the history that it had. Raises, naming `user`, if it was written since."""

class CastRule(enum.Enum):
    """What becomes of an op's float32, float16 and bfloat16 inputs under `auto_cast`."""

    NARROW = 0
    WIDEN = 1
    PROMOTE = 2  # To float32, if their dtypes differ.
    KEEP = 3

class AutocastPolicy: ...

def autocast_policy(
    bfloat16: bool, rules: dict[str, CastRule], otherwise: CastRule, gpu_only: bool
) -> AutocastPolicy: ...
def set_autocast(policy: AutocastPolicy | None) -> None:
    """For this thread."""

def start_op_timing() -> None: ...
def stop_op_timing() -> list[tuple[str, int, int, int]]:
    """Each kernel since the start: its op, its thread's native id, and when it began and ended,
    in nanoseconds of `time.monotonic_ns`."""

def is_tracing() -> bool: ...

class Untraced:
    """Inside `with Untraced():`, ops on eager tensors run even if this thread is tracing."""

    def __init__(self) -> None: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *error: object) -> None: ...

def live_bytes() -> int:
    """The memory that tensors hold, apart from those of 64 bytes or less."""

# A device is the index of a GPU, or None for the CPU.
def current_gpu() -> int | None: ...
def set_current_gpu(gpu: int | None) -> None: ...
def call_on(
    gpu: int | None, function: Callable[_P, _R], /, *args: _P.args, **kwargs: _P.kwargs
) -> _R:
    """Calls `function` with that as this thread's current device."""

def synchronize(gpu: int | None) -> None: ...
def gpu_memory(gpu: int, /) -> tuple[int, int, int, int]:
    """The bytes in use, those in use or kept, and the most that each has been."""

def reset_gpu_memory_peak(gpu: int, allocated: bool, reserved: bool, /) -> None: ...
def release_gpu_memory(gpu: int, /) -> None: ...
def gpu_count() -> int: ...
def is_compiled_with_cuda() -> bool: ...
def trim_memory() -> None: ...
def get_num_threads() -> int: ...
def set_num_threads(count: int) -> None: ...
