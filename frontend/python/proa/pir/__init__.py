"""Programs as their ops and values: read them, edit them, and run passes over them."""

from proa import _missing, _unsupported
from proa.framework.operations import Block, IrMapping, Operation, OpOperand, Value
from proa.framework.program import Program
from proa.pir import core
from proa.pir._files import deserialize_pir_program, serialize_pir_program
from proa.pir._insertion import (
    InsertionPoint,
    get_current_insertion_point,
    reset_insertion_point_to_end,
    reset_insertion_point_to_start,
    set_insertion_point,
    set_insertion_point_after,
    set_insertion_point_to_block_end,
)
from proa.pir._passes import PassManager, apply_cse_pass
from proa.pir._queries import (
    get_used_external_value,
    has_vjp,
    translate_to_pir,
    value_is_persistable,
)

__all__ = [
    "Block",
    "InsertionPoint",
    "IrMapping",
    "OpOperand",
    "Operation",
    "PassManager",
    "Program",
    "Value",
    "apply_cse_pass",
    "core",
    "deserialize_pir_program",
    "get_current_insertion_point",
    "get_used_external_value",
    "has_vjp",
    "reset_insertion_point_to_end",
    "reset_insertion_point_to_start",
    "serialize_pir_program",
    "set_insertion_point",
    "set_insertion_point_after",
    "set_insertion_point_to_block_end",
    "translate_to_pir",
    "value_is_persistable",
]

_unsupported.declare(__name__, "write a pass as edits of a Block's ops", "DrrPatternContext")
_missing.explain_missing_names(__name__)
