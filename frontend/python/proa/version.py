"""The release of Paddle that proa follows, for code that chooses its calls by it."""

from proa import _missing

__all__ = ["cuda", "cudnn", "full_version", "major", "minor", "patch", "rc"]

full_version = "3.2.2"
major, minor, patch = full_version.split(".")
rc = "0"


def cuda() -> str:
    """As a build of Paddle for the CPU says. Callers use it to pick Paddle's own GPU libraries."""
    return "False"


def cudnn() -> str:
    """As a build of Paddle for the CPU says."""
    return "False"


_missing.explain_missing_names(__name__)
