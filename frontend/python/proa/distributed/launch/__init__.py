"""`python -m paddle.distributed.launch [OPTIONS] SCRIPT [ARGUMENTS]`."""

from proa.distributed.launch.main import launch

__all__ = ["launch"]
