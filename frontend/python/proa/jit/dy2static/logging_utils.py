"""What to_static logs."""

from proa.jit._logging import set_code_level, set_verbosity

__all__ = ["set_code_level", "set_verbosity"]
