#!/usr/bin/env python3
"""Writes compile_commands.json, for clang-tidy and for editors, from Bazel's own commands."""

import json
import subprocess
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
Commands = dict[str, list[str]]  # By source file, relative to ROOT.

# What concerns only the object file. Without it, one precompiled header fits every command.
DROPPED_WITH_VALUE = ("-o", "-MF", "-include")
DROPPED = ("-MD", "-O", "-W", "-f", "-g", "-D__", "-D_FORTIFY", "-U_FORTIFY")


def bazel(*arguments: str) -> str:
    quiet = ["--noshow_progress", "--ui_event_filters=-info"]
    command = [sys.executable, "tools/bazel", *arguments, *quiet]
    return subprocess.check_output(command, cwd=ROOT, text=True).strip()


def toolchain_flags(gcc: str | Path) -> list[str]:
    """Has clang use gcc's standard library and system headers, but intrinsics of its own."""

    def ask(option: str) -> Path:
        return Path(subprocess.check_output([gcc, option], text=True).strip()).resolve()

    library = ask("-print-libgcc-file-name").parent
    headers = library / "include/c++"
    folders = [headers, headers / library.parent.name]
    return [f"--sysroot={ask('-print-sysroot')}", "-nostdinc++", *(f"-isystem{f}" for f in folders)]


def for_clang(arguments: list[str], output_base: str) -> list[str]:
    kept = []
    for previous, argument in pairwise(arguments):
        if {previous, argument} & {*DROPPED_WITH_VALUE} or argument.startswith(DROPPED):
            continue
        kept.append(f"{output_base}/{argument}" if argument.startswith("external/") else argument)
    return kept


def write(targets: list[str], options: Sequence[str] = ()) -> Commands:
    """Also builds the generated headers, so that the commands work."""
    group = "--output_groups=compilation_prerequisites_INTERNAL_"
    bazel("build", group, "--show_result=0", *options, *targets)
    query = f"mnemonic(CppCompile, {' + '.join(targets)})"
    graph = json.loads(
        bazel("aquery", "--output=jsonproto", "--include_artifacts=false", *options, query)
    )
    output_base = bazel("info", "output_base")
    toolchain = toolchain_flags(graph["actions"][0]["arguments"][0])
    commands: Commands = {}
    for action in graph["actions"]:
        arguments = action["arguments"]
        source = arguments[arguments.index("-c") + 1]
        if not source.startswith("bazel-out/"):
            commands[source] = ["clang++", *toolchain, *for_clang(arguments, output_base)]
    entries = [
        {"directory": str(ROOT), "file": source, "arguments": command}
        for source, command in sorted(commands.items())
    ]
    (ROOT / "compile_commands.json").write_text(json.dumps(entries))
    return commands


if __name__ == "__main__":
    write(sys.argv[1:] or ["//..."])
