"""Runs the compiler's passes over a Program."""

import contextlib
import sys
from collections.abc import Mapping
from typing import Any

from proa._C import Tensor, TracedValueError
from proa._C.graph import Editor, passes
from proa.framework.program import Program
from proa.framework.scope import Scope, declared, global_scope

_FREEZE = "freeze-parameters"
# Paddle's passes, as those of ours that do their work.
_PADDLES = {
    "add_norm_fuse_pass": ["fuse-residual-norm"],
    "common_subexpression_elimination_pass": ["cse"],
    "constant_folding_pass": ["fold-shapes", "fold-constants"],
    "conv2d_add_act_fuse_pass": ["fuse-epilogues"],
    "conv2d_bn_fuse_pass": [_FREEZE, "fold-constants", "expand-channel-ops", "fold-affine"],
    "dead_code_elimination_pass": ["dce"],
    "fused_flash_attn_pass": ["fuse-attention"],
    "fused_gemm_epilogue_pass": ["fuse-epilogues"],
    "identity_op_clean_pass": ["canonicalize"],
    "matmul_add_act_fuse_pass": ["fuse-epilogues"],
    "remove_redundant_transpose_pass": ["canonicalize"],
    "transfer_layout_pass": ["channels-last"],
}


def _parameters(program: Program, scope: Scope) -> list[Tensor | None]:
    captures = program._graph.captures
    pairs = zip(captures, declared(captures), strict=True)
    return [capture if handle is None else scope._value_of(handle) for capture, handle in pairs]


def _run(program: Program, names: list[str], values: list[Tensor | None]) -> list[Any]:
    editor, kept = Editor(program._graph), 0
    for result in program._results:
        with contextlib.suppress(TracedValueError):  # An edit has removed it.
            editor.add_output(result, "")
            kept += 1
    try:
        return editor.run_passes(names, values)
    finally:
        for fetch in [op for op in editor.top_level() if op.name == "pd_op.fetch"][::-1][:kept]:
            editor.remove(fetch)


class PassManager:
    """A list of passes, by the names that `proa opt --list` shows, or by Paddle's for them.

    A pass keeps the program's outputs and updates. All but dead-code elimination also keep the
    values that nothing uses. Any other value may go, and is an error to use afterwards.
    """

    def __init__(self, opt_level: int = 2) -> None:
        self._passes: list[tuple[str, Mapping[str, Any]]] = []
        self._prints_program = self._prints_statistics = False

    def add_pass(self, name: str, attrs: Mapping[str, Any] | None = None) -> None:
        """A pass that makes constants of parameters reads them in the Scope that the attribute
        `__param_scope__` gives, or else in the global one. With that attribute,
        `constant_folding_pass` is such a pass."""
        if name not in _PADDLES and name not in passes():
            known = ", ".join([*passes(), *_PADDLES])
            raise ValueError(f"there is no pass named {name!r}; the passes are {known}")
        self._passes.append((name, dict(attrs or {})))

    def passes(self) -> list[str]:
        return [name for name, _ in self._passes]

    def empty(self) -> bool:
        return not self._passes

    def clear(self) -> None:
        self._passes.clear()

    def enable_ir_printing(self) -> None:
        """Has `run` print the program after each pass."""
        self._prints_program = True

    def enable_print_statistics(self) -> None:
        """Has `run` print each pass's time, and whether it changed anything."""
        self._prints_statistics = True

    def run(self, program: Program) -> bool:
        """Changes the program in place."""
        if not isinstance(program, Program):
            raise TypeError(f"a PassManager runs on a Program, not a {type(program).__name__}")
        for name, attrs in self._passes:
            names, scope = _PADDLES.get(name, [name]), attrs.get("__param_scope__")
            if name == "constant_folding_pass" and scope is not None:
                names = [_FREEZE, *names]
            values = _parameters(program, scope or global_scope()) if _FREEZE in names else []
            reports = _run(program, names, values)
            if self._prints_statistics:
                outcome = "changed" if any(changed for changed, _ in reports) else "unchanged"
                milliseconds = 1e3 * sum(seconds for _, seconds in reports)
                print(f"{name}: {outcome}, {milliseconds:.3f} ms", file=sys.stderr)
            if self._prints_program:
                print(f"# After {name}\n{program}")
        return True


def apply_cse_pass(program: Program) -> Program:
    """Merges the ops that compute the same thing, in place."""
    manager = PassManager()
    manager.add_pass("cse")
    manager.run(program)
    return program
