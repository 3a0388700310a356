"""The table that `flops` prints, under the name that toolkits import it by."""

from collections.abc import Sequence
from typing import Any


class Table:
    """Rows of centred cells, in a frame."""

    def __init__(self, table_heads: Sequence[str]) -> None:
        self.table_heads = table_heads
        self.data: list[Sequence[Any]] = []

    def add_row(self, row_str: Sequence[Any]) -> None:
        if len(row_str) != len(self.table_heads):
            raise ValueError(f"a row needs {len(self.table_heads)} cells, but has {len(row_str)}")
        self.data.append(row_str)

    def print_table(self) -> None:
        rows = [list(map(str, row)) for row in (self.table_heads, *self.data)]
        widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
        rule = "+".join(["", *("-" * width for width in widths), ""])
        heading, *body = ("|".join(["", *map(str.center, row, widths), ""]) for row in rows)
        print(rule, heading, rule, *body, rule, sep="\n")
