"""The members of Tensor that deal with its memory and its kind, most of them private in Paddle.

Toolkits use them to load, share and free weights. Every tensor here is dense and on one device.
"""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from proa import _C, _unsupported
from proa._C import Tensor, ops
from proa.framework.place import CUDAPinnedPlace, Place, gpu_of


def _refuse(what: str) -> NoReturn:
    raise NotImplementedError(f"proa's tensors are dense, and have no {what}")


class DenseTensor:
    """What `get_tensor` gives: a tensor's elements, which can be replaced without a record."""

    def __init__(self, owner: Tensor | None = None) -> None:
        self._owner = Tensor() if owner is None else owner

    def shape(self) -> list[int]:
        return self._owner.shape

    _get_dims = shape

    def _dtype(self) -> _C.dtype:
        return self._owner.dtype

    def _place(self) -> Place:
        return self._owner.place

    def _layout(self) -> str:
        return self._owner.layout

    def _numel(self) -> int:
        return self._owner._numel()

    def _ptr(self) -> int:
        return self._owner.data_ptr()

    def _is_initialized(self) -> bool:
        return self._owner._is_initialized()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self._owner.__array__(dtype, copy)

    def set(self, array: Any, place: Place | str | None = None, zero_copy: bool = False) -> None:
        """Takes the array's elements, shape and dtype. If they fit, views see the change."""
        owner = self._owner
        with _C.Untraced():
            value = _C.call_on(gpu_of(place or owner.place), _C.to_tensor, np.asarray(array))
            if (value.shape, value.dtype, value.place) == (owner.shape, owner.dtype, owner.place):
                owner.set_value(value)
            else:
                owner._share(value)

    def _share_data_with(self, other: "DenseTensor") -> "DenseTensor":
        self._owner._share(other._owner)
        return self

    def _set_dims(self, shape: list[int]) -> None:
        with _C.Untraced():
            self._owner._share(ops.reshape(self._owner.detach(), shape))

    def _slice(self, begin: int, end: int) -> "DenseTensor":
        return DenseTensor(self._owner._slice(begin, end))

    def _copy(self, place: Place | str) -> "DenseTensor":
        return DenseTensor(self._owner._copy_to(place))

    def _copy_from(
        self, other: "DenseTensor", place: Place | str | None = None, batch_size: int = -1
    ) -> None:
        self.set(other if batch_size < 1 else other._slice(0, batch_size), place)

    def _to_dlpack(self) -> Any:
        return self._owner.detach().__dlpack__()

    def _clear(self) -> None:
        self._owner._clear()


def _itself(self: Tensor) -> Tensor:
    """The tensor itself."""
    return self


def _has_elements(self: Tensor) -> bool:
    """Whether it has any elements."""
    return 0 not in self.shape


def _release(self: Tensor) -> None:
    """Lets go of its memory. It has shape [0] until it is given other elements."""
    with _C.Untraced():
        self._share(ops.full(shape=[0], value=0, dtype=self.dtype)._beside(self))
    self._is_cleared = True


def _lend(self: Tensor, other: Tensor) -> None:
    """Makes `other` a view of this memory: in its own shape, if it has one that fits."""
    fits = other.dtype is self.dtype and 0 < other._numel() <= self._numel()
    if fits and other.shape != self.shape and self.is_contiguous():
        with _C.Untraced():
            rows = ops.reshape(self.detach(), [-1])[: other._numel()]
            other._share(ops.reshape(rows, other.shape))
    else:
        other._share(self)


def _gradient(self: Tensor) -> Tensor | None:
    return self.grad


def _never(self: Tensor) -> bool:
    return False


@_unsupported.marked
def _needs_sparse(self: Tensor, *args: Any, **kwargs: Any) -> NoReturn:
    """Not supported: it is for sparse tensors."""
    _refuse("sparse form")


@_unsupported.marked
def _needs_strings(self: Tensor, *args: Any) -> NoReturn:
    """Not supported: it is for tensors of strings."""
    _refuse("strings")


class Methods:
    """Tensor has these too."""

    layout = "NCHW"
    # Those of a tensor that is spread over processes.
    num_shard = None
    placements = None
    process_mesh = None

    @property
    def offset(self: Any) -> int:
        """Of its first element in the memory that it shares with its views, in bytes."""
        return Tensor._offset(self)

    @property
    def grad_(self: Any) -> Tensor | None:
        return _gradient(self)

    @grad_.setter
    def grad_(self: Any, value: Tensor | None) -> None:
        self.grad = value

    @property
    def _place_str(self: Any) -> str:
        return str(self.place)

    value = _local_value = _itself

    def get_tensor(self: Any) -> DenseTensor:
        return DenseTensor(self)

    def set_tensor(self: Any, value: Tensor) -> None:
        """Takes a copy of the elements, in their shape and dtype."""
        self.get_tensor().set(value.numpy())

    def reconstruct_from_(self: Any, other: Tensor) -> None:
        """Becomes `other`, with its elements and its history, and keeps its own name."""
        self._rebind(other)

    def get_strides(self: Any) -> list[int]:
        return list(self.strides)

    def is_same_shape(self: Any, y: Tensor) -> bool:
        return bool(self.shape == y.shape)

    def pin_memory(self: Any, blocking: bool = True) -> Tensor:
        """A copy on the host, in a build for GPUs."""
        result: Tensor = self._copy_to(CUDAPinnedPlace())
        result.stop_gradient, result.persistable = self.stop_gradient, self.persistable
        return result

    def _copy_to(self: Any, place: Place | str, blocking: bool = True) -> Tensor:
        """A copy without history, even if it is there already."""
        gpu, source = gpu_of(place), Tensor.detach(self)
        return ops.assign(source) if source._gpu == gpu else source._on(gpu)

    def _slice(self: Any, begin_idx: int, end_idx: int) -> Tensor:
        """A view of these rows, without history."""
        if not 0 <= begin_idx < end_idx <= len(self):
            raise IndexError(f"rows {begin_idx} to {end_idx} are not among those of {self.shape}")
        return Tensor.detach(self)[begin_idx:end_idx]

    def _numel(self: Any) -> int:
        return int(self.size)

    _is_initialized = _is_dense_tensor_hold_allocation = _has_elements

    _clear = _clear_data = _clear_dataptr = _clear_to_zero_allocation = _release

    _share_buffer_to = _unsafe_share_buffer_to = _lend

    def _share_underline_tensor_to(self: Any, other: Tensor) -> None:
        other._share(self)

    def _is_shared_underline_tensor_with(self: Any, other: Tensor) -> bool:
        return bool(self._is_shared_buffer_with(other) and self.offset == other.offset)

    def _md5sum(self: Any) -> str:
        import hashlib  # It loads OpenSSL, which would slow every import of proa.

        return hashlib.md5(self.numpy().tobytes(), usedforsecurity=False).hexdigest()

    def _inplace_version(self: Any) -> int:
        return int(self.inplace_version)

    _grad_ivar = _grad_value = _gradient

    def _set_grad_ivar(self: Any, value: Tensor | None) -> None:
        self.grad = value

    def _copy_gradient_from(self: Any, source: Tensor) -> None:
        self.grad = source.detach()

    def _inplace_assign(self: Any, other: Tensor) -> None:
        self._rebind(other)

    def _grad_name(self: Any) -> str:
        return f"{self.name}@GRAD"

    def _zero_grads(self: Any) -> None:
        self.clear_grad()

    def is_dense(self: Any) -> bool:
        return True

    is_dist = is_sparse = is_sparse_coo = is_sparse_csr = is_selected_rows = _never

    def dense_dim(self: Any) -> int:
        return int(self.ndim)

    def sparse_dim(self: Any) -> int:
        return 0

    coalesce = cols = crows = indices = is_coalesced = nnz = rows = values = _needs_sparse
    get_selected_rows = to_dense = to_sparse_coo = to_sparse_csr = _needs_sparse

    get_map_tensor = set_string_list = set_vocab = _needs_strings
