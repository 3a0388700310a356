"""Where Paddle defines CompiledProgram."""

from proa.static import CompiledProgram

__all__ = ["CompiledProgram"]
