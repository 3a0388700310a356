"""Devices, and the hints that Paddle takes on how to build and run a Program."""

import contextlib
import enum
import os
import re
from collections.abc import Iterator, Sequence

from proa import _C
from proa.framework.place import CPUPlace, CUDAPlace


class BuildStrategy:
    """Paddle's switches for its fusions and its reuse of memory, none of which changes a result.
    They are kept to be read back: the compiler here makes those choices itself."""

    ReduceStrategy = enum.Enum("ReduceStrategy", "AllReduce Reduce")

    reduce_strategy = ReduceStrategy["AllReduce"]
    build_cinn_pass = False
    debug_graphviz_path = ""
    enable_addto = enable_auto_fusion = enable_inplace = enable_sequential_execution = False
    fuse_adamw = fuse_bn_act_ops = fuse_dot_product_attention = fuse_elewise_add_act_ops = False
    fuse_gemm_epilogue = fuse_relu_depthwise_conv = fuse_resunit = False
    fused_attention = fused_feedforward = sequential_run = sync_batch_norm = False
    fuse_bn_add_act_ops = True
    fuse_all_optimizer_ops = fuse_all_reduce_ops = fuse_broadcast_ops = memory_optimize = None


def check_strategy(build_strategy: object) -> None:
    if build_strategy and not isinstance(build_strategy, BuildStrategy):
        kind = type(build_strategy).__name__
        raise TypeError(f"build_strategy must be a BuildStrategy, not a {kind}")


def cpu_places(device_count: int | None = None) -> list[CPUPlace]:
    """By default as many as the variable CPU_NUM says, or else one."""
    count = int(os.environ.get("CPU_NUM", "1")) if device_count is None else device_count
    return [CPUPlace() for _ in range(count)]


def cuda_places(device_ids: int | Sequence[int] | None = None) -> list[CUDAPlace]:
    """By default those that the variable FLAGS_selected_gpus lists, or else all."""
    if not _C.is_compiled_with_cuda():
        raise AssertionError("cuda_places: this proa was built without --config=cuda")
    if device_ids is None:
        chosen = os.environ.get("FLAGS_selected_gpus")  # noqa: SIM112
        device_ids = list(map(int, chosen.split(","))) if chosen else range(_C.gpu_count())
    return list(map(CUDAPlace, [device_ids] if isinstance(device_ids, int) else device_ids))


@contextlib.contextmanager
def device_guard(device: str | None = None) -> Iterator[None]:
    """A hint. A Program runs on its Executor's device, but for ops that have no kernel there."""
    if not re.fullmatch(r"(cpu|(gpu|dcu|xpu)(:\w+)?)?", device or ""):
        raise ValueError(f"device_guard takes 'cpu', 'gpu', 'gpu:N' or None, not {device!r}")
    yield


@contextlib.contextmanager
def name_scope(prefix: str | None = None) -> Iterator[None]:
    """In Paddle it labels ops for a viewer. It changes no parameter's name, there or here."""
    if _C.is_tracing() and not prefix:
        raise AssertionError("name_scope needs a prefix")
    yield
