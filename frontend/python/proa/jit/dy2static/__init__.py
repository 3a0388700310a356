"""Where Paddle keeps the parts of to_static."""

from proa import _missing
from proa.jit.dy2static import logging_utils, program_translator

__all__ = ["logging_utils", "program_translator"]

_missing.explain_missing_names(__name__)
