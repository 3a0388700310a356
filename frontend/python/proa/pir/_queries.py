"""Questions about ops and values."""

from proa._C import Tensor
from proa.framework.operations import Block, Operation, Value
from proa.framework.program import Program


def get_used_external_value(owner: Operation | Block) -> list[Tensor]:
    """What an op and its blocks, or a block, take from outside, in order of first use."""
    blocks = [owner] if isinstance(owner, Block) else owner.blocks()
    inner = [op for block in blocks for op in block._walk()]
    blocks += [block for op in inner for block in op.blocks()]
    made = [*(x for op in inner for x in op.results()), *(x for b in blocks for x in b.args())]
    own = set(map(Value.hash, made))
    users = inner if isinstance(owner, Block) else [owner, *inner]
    used = {Value.hash(x): x for op in users for x in op.operands_source() if x is not None}
    return [x for key, x in used.items() if key not in own]


def has_vjp(op: Operation) -> bool:
    """Whether gradients go through it."""
    return op._op.has_gradient


def value_is_persistable(value: Tensor) -> bool:
    """Whether a Scope keeps it from run to run."""
    return bool(value.persistable)


def translate_to_pir(program: Program) -> Program:
    """A copy, since every Program here is in that form already."""
    return program.clone()
