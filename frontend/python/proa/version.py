"""The release of Paddle that proa follows, for code that chooses its calls by it."""

from proa import _missing

__all__ = [
    "cinn", "commit", "cuda", "cuda_archs", "cudnn", "full_version", "major", "minor", "mkl",
    "nccl", "patch", "rc", "show", "tensorrt", "xpu", "xpu_xccl", "xpu_xhpc", "xpu_xre",
]  # fmt: skip

full_version = "3.2.2"
major, minor, patch = full_version.split(".")
rc = "0"
is_tagged = True
commit = "Unknown"  # As a Paddle that was built outside its repository says.
cuda_version = cudnn_version = "False"


def cuda() -> str:
    """As a build of Paddle for the CPU says. Callers use it to pick Paddle's own GPU libraries."""
    return "False"


def cudnn() -> str:
    """As a build of Paddle for the CPU says."""
    return "False"


def xpu() -> str:
    """As a build of Paddle for the CPU says."""
    return "False"


cinn = xpu_xccl = xpu_xhpc = xpu_xre = xpu


def nccl() -> str:
    """As a build of Paddle without NCCL says."""
    return "0"


def tensorrt() -> str:
    """As a build of Paddle without TensorRT says."""
    return "None"


def mkl() -> str:
    """As a build of Paddle without MKL says."""
    return "OFF"


def cuda_archs() -> list[int]:
    """As a build of Paddle for the CPU says."""
    return []


def show() -> None:
    """Prints the release, and what the functions here say of Paddle's libraries."""
    for name in ("full_version", "major", "minor", "patch", "rc"):
        print(f"{name}: {globals()[name]}")
    for name in ("cuda", "cudnn", "nccl", "xpu_xre", "xpu_xccl", "xpu_xhpc", "cinn", "tensorrt"):
        print(f"{name}: {globals()[name]()}")


_missing.explain_missing_names(__name__)
