"""Where Paddle defines CompiledProgram."""

from proa.static import BuildStrategy, CompiledProgram

__all__ = ["BuildStrategy", "CompiledProgram"]
