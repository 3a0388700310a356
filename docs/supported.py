"""Prints supported.md, from the `proa` package on PYTHONPATH and paddle_names.txt. See BUILD."""

import importlib
import re
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path

import proa
from proa._unsupported import is_unsupported

# What proa leaves out on purpose: sparse and LoD tensors, other vendors' devices, and the parameter
# server. These names are listed, and not counted.
LEFT_OUT = re.compile(
    r"sparse|lod|selected_rows|_coo$|_csr$|^(nnz|crows|cols|rows|indices|values|coalesce|to_dense)$"
    r"|^is_(coalesced|same_shape)$|sequence_(?!mask)|xpu|ipu|npu(?!t)|CustomPlace|ctr_metric",
    re.IGNORECASE,
)

HEADER = """\
# The Python names

Written from the `proa` package by `tools/bazel run //docs:update_supported`. It is compared with
the `__all__` of each module of Paddle 3.2.2, and with the public members of its Tensor.

A name that is missing raises `AttributeError`, or, where toolkits import it, `NotImplementedError`
when it is used. The shares do not count what proa leaves out on purpose: sparse and LoD tensors,
other vendors' devices and the parameter server. [Another page](differences.md) says where behaviour
differs."""


def read_names(path: Path) -> dict[str, list[str]]:
    entries = re.findall(r"^([\w.]+):(.*(?:\n  .*)*)", path.read_text(), re.MULTILINE)
    return {module: names.split() for module, names in entries}


def owner_of(module: str) -> object:
    """None if proa has no such module."""
    if module in ("paddle", "Tensor"):
        return proa if module == "paddle" else proa.Tensor
    try:
        return importlib.import_module(f"proa.{module}")
    except ModuleNotFoundError as error:
        if not f"proa.{module}".startswith(str(error.name)):
            raise
        return None


def has(owner: object, name: str) -> bool:
    return hasattr(owner, name) and not is_unsupported(getattr(owner, name))


def paragraph(label: str, names: Iterable[str]) -> list[str]:
    listed = ", ".join(f"`{name}`" for name in sorted(names, key=lambda name: (name.lower(), name)))
    return [textwrap.fill(label + listed, 100)] if listed else []


def main() -> None:
    rows, sections = ["| Module | Has | Of | Share |", "|---|--:|--:|--:|"], []
    for module, names in read_names(Path(sys.argv[1])).items():
        owner = owner_of(module)
        present = {name for name in names if has(owner, name)}
        left_out = {name for name in set(names) - present if LEFT_OUT.search(name)}
        missing = set(names) - present - left_out
        total = len(present) + len(missing)
        rows.append(f"| `{module}` | {len(present)} | {total} | {100 * len(present) // total}% |")
        if present:
            sections += [f"## {module}", *paragraph("", present)]
            sections += paragraph("**Missing:** ", missing) + paragraph("**Left out:** ", left_out)
    print(HEADER, "\n".join(rows), *sections, sep="\n\n")


if __name__ == "__main__":
    main()
