"""Where Paddle defines the Executor."""

from proa.static import Executor, global_scope, scope_guard

__all__ = ["Executor", "global_scope", "scope_guard"]
