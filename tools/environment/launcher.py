"""Starts the pinned Bazel with the pinned compiler, and with no need for GitHub or a registry.

Bazel's built-in repositories load a few others from the network before any target builds. proa
uses native rules alone, so stand-ins of a few lines do. They are given on the command line, where
a host that runs its own `bazel` never sees them.
"""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from pathlib import Path

import environment


def _native(*rules: str) -> str:
    return "".join(f"def {rule}(**kwargs):\n    native.{rule}(**kwargs)\n" for rule in rules)


def _nothing(*rules: str) -> str:
    return "".join(f"def {rule}(**kwargs):\n    pass\n" for rule in rules)


STAND_INS: dict[str, dict[str, str]] = {
    "rules_cc": {
        "cc/defs.bzl": _native(
            "cc_library", "cc_binary", "cc_test", "cc_import", "cc_toolchain", "cc_toolchain_suite"
        )
    },
    "rules_python": {
        "python/defs.bzl": _native("py_binary", "py_test") + _nothing("py_runtime_pair")
    },
    "bazel_skylib": {"bzl_library.bzl": _nothing("bzl_library")},
    "apple_support": {},
    "buildozer": {},
    "protobuf": {},
    "rules_java": {},
    "rules_license": {},
    "rules_proto": {},
    "zlib": {},
}

PRECOMPILED = environment.HERE / "precompiled.h"

PLATFORMS_MODULE = """module(name = "platforms")
use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")
"""


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def _precompile(folder: Path, build: Path) -> None:
    """Parsing the common headers is a third of the build. GCC takes the variant that fits."""
    _write(folder / "all.h", PRECOMPILED.read_text())
    (folder / "all.h.gch").mkdir()
    command = [f"{build}/bin/g++", "-std=c++20", "-DNDEBUG", "-fPIC", "-fstack-protector"]
    variants = {"optimized": ["-O2", "-D_FORTIFY_SOURCE=1"], "tests": ["-O0"]}
    compilers = [
        subprocess.Popen([*command, *flags, "all.h", "-o", f"all.h.gch/{name}"], cwd=folder)
        for name, flags in variants.items()
    ]
    if any(compiler.wait() for compiler in compilers):
        sys.exit("proa: could not precompile the common headers")


def _write_settings(folder: Path, bazel: Path, build: Path) -> None:
    for name, files in STAND_INS.items():
        _write(folder / name / "MODULE.bazel", f'module(name = "{name}")\n')
        for path, text in files.items():
            _write(folder / name / path, text)
            _write((folder / name / path).with_name("BUILD"), "")
        _write(folder / name / "BUILD", "")

    # Bazel's executable is a zip archive that carries a copy of @platforms.
    unzip: list[str | Path] = [
        build / "bin/python",
        "-m",
        "zipfile",
        "-e",
        bazel / "bin/bazel-real",
        folder / "zip",
    ]
    subprocess.run(unzip, check=True)
    _write(folder / "zip/platforms/MODULE.bazel", PLATFORMS_MODULE)

    tools = f"{build}/bin/x86_64-conda-linux-gnu"
    compiler = {"CC": f"{build}/bin/gcc", "AR": f"{tools}-ar", "PATH": f"{build}/bin:/usr/bin:/bin"}
    modules = [name for name in STAND_INS if name != "bazel_skylib"]  # No module asks for it.
    options = [f"--override_module={name}={folder / name}" for name in modules]
    options += [f"--override_module=platforms={folder}/zip/platforms", "--lockfile_mode=off"]
    options += [f"--override_repository={n}={folder / n}" for n, f in STAND_INS.items() if f]
    options += [f"--repo_env={name}={value}" for name, value in compiler.items()]
    lines = [f"common {shlex.quote(option)}" for option in options]
    options = [
        f"--disk_cache={environment.cache()}/disk",
        f"--action_env=PATH={compiler['PATH']}",
        f"--host_action_env=PATH={compiler['PATH']}",
        "--linkopt=-fuse-ld=mold",
        "--host_linkopt=-fuse-ld=mold",
    ]
    lines += [f"build {shlex.quote(option)}" for option in options]
    # Only proa's own .bazelrc and its CI ask for this: a host may have another abseil.
    headers = environment.make_once(
        "headers", f"{build} {PRECOMPILED.read_text()}", lambda made: _precompile(made, build)
    )
    options = [
        f"--repo_env=CPLUS_INCLUDE_PATH={headers}",  # Makes it a folder of the toolchain's.
        f"--per_file_copt=^[^a-z]*(proa)?//@-include,{headers}/all.h",
    ]
    lines += [f"common:precompiled {shlex.quote(option)}" for option in options]
    _write(folder / "bazelrc", "\n".join(lines) + "\n")


def main(arguments: list[str]) -> None:
    bazel, build = environment.prefix("bazel"), environment.prefix("build")
    settings = environment.make_once(
        "settings",
        f"{bazel} {build} {Path(__file__).read_text()} {PRECOMPILED.read_text()}",
        lambda folder: _write_settings(folder, bazel, build),
    )
    # Bazel's own tools find their libraries relative to this output root.
    startup = [f"--bazelrc={settings}/bazelrc", f"--output_user_root={bazel}/share/bazel"]
    if arguments == ["--version"]:  # Bazel takes this one only by itself.
        startup = []
    os.environ["JAVA_HOME"] = str(bazel / "lib/jvm")
    os.execv(bazel / "bin/bazel-real", ["bazel", *startup, *arguments])
