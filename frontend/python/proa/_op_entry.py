"""What the generated table `_op_table.OPS` says of an op. "Legacy" names are Paddle 2's."""

from typing import NamedTuple


class Input(NamedTuple):
    name: str
    kind: str  # "tensor", "tensors", or for a mutable attribute "int_array" or "scalar".
    legacy_slot: str
    legacy_attribute: str


class Output(NamedTuple):
    name: str
    legacy_slot: str
    target: str  # The input whose new value it is, such as an optimizer's moment; or empty.


class OpEntry(NamedTuple):
    inputs: list[Input]
    attributes: dict[str, str]  # Each one's legacy name.
    outputs: list[Output]
    in_place: bool  # Whether its function has an in-place form.
    promotes: bool  # Whether its function brings its first two inputs to one dtype.
    legacy: str
    amp: list[str]
    # Of its function in `_C_ops`, if it has one. Those that start with "_" have no use here.
    arguments: list[str] | None = None
    returns: list[str] | None = None
