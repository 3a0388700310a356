"""The classes of to_static."""

from __future__ import annotations

from proa.jit._concrete import ConcreteProgram
from proa.jit._static_function import StaticFunction
from proa.jit.api import enable_to_static

ASTStaticFunction = SymbolicStaticFunction = StaticFunction

__all__ = [
    "ASTStaticFunction",
    "ConcreteProgram",
    "ProgramTranslator",
    "StaticFunction",
    "SymbolicStaticFunction",
    "enable_to_static",
]


class ProgramTranslator:
    """The older way to `enable_to_static`. All instances are one switch."""

    @classmethod
    def get_instance(cls) -> ProgramTranslator:
        return cls()

    def enable(self, enable: bool) -> None:
        enable_to_static(enable)
