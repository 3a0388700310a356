"""Where a Program's next op goes. Each Program has its own place, which is at first its end."""

from dataclasses import dataclass

from proa._C.graph import Editor
from proa.framework.operations import Block, Operation
from proa.framework.program import default_main_program


@dataclass(frozen=True)
class InsertionPoint:
    """Before an op of a block, or at its end."""

    _block: Block
    _next: Operation | None

    def block(self) -> Block:
        return self._block

    def next(self) -> Operation | None:
        return self._next

    def prev(self) -> Operation | None:
        ops = self._block.ops
        earlier = ops if self._next is None else ops[: ops.index(self._next)]
        return earlier[-1] if earlier else None


def get_current_insertion_point() -> InsertionPoint:
    """That of the default main program."""
    block = default_main_program().global_block()
    op = Editor(block._graph).insertion_point()
    return InsertionPoint(block, Operation(op) if op else None)


def set_insertion_point(place: Operation | InsertionPoint) -> None:
    """New ops go before this one, which must be in a global block."""
    if isinstance(place, Operation):
        place = InsertionPoint(place.get_parent_block(), place)
    if place._block.parent_op is not None:
        raise NotImplementedError("ops cannot be inserted into a branch or a loop once it is built")
    Editor(place._block._graph).set_insertion_point(place._next._op if place._next else None)


def set_insertion_point_after(op: Operation) -> None:
    block = op.get_parent_block()
    later = block.ops[block.ops.index(op) + 1 :]
    set_insertion_point(InsertionPoint(block, later[0] if later else None))


def set_insertion_point_to_block_end(block: Block) -> None:
    set_insertion_point(InsertionPoint(block, None))


def reset_insertion_point_to_start() -> None:
    block = default_main_program().global_block()
    set_insertion_point(InsertionPoint(block, next(iter(block.ops), None)))


def reset_insertion_point_to_end() -> None:
    set_insertion_point_to_block_end(default_main_program().global_block())
