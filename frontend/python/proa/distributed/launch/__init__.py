"""`python -m paddle.distributed.launch [OPTIONS] SCRIPT [ARGUMENTS]`."""

from proa import _missing
from proa.distributed.launch.main import launch

__all__ = ["launch"]

_missing.explain_missing_names(__name__)
