"""The PEP 517 backend behind `pip install .`: Bazel builds the package, and this zips it."""

import base64
import hashlib
import os
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from io import BytesIO
from pathlib import Path

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PROJECT = tomllib.loads(Path("pyproject.toml").read_text())["project"]
STEM = f"{PROJECT['name']}-{PROJECT['version']}"
TARGET = "//tools/package:wheel"


def _metadata() -> bytes:
    lines = [
        "Metadata-Version: 2.2",
        f"Name: {PROJECT['name']}",
        f"Version: {PROJECT['version']}",
        f"Summary: {PROJECT['description']}",
        f"License: {PROJECT['license']}",
        f"Requires-Python: {PROJECT['requires-python']}",
        *(f"Requires-Dist: {requirement}" for requirement in PROJECT["dependencies"]),
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def _tag() -> str:
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    return f"{python}-{python}{sys.abiflags}-{sysconfig.get_platform().replace('-', '_')}"


def _build_package(settings: dict[str, str]) -> Path:
    # The base interpreter, so that every virtual environment made from it shares one build.
    option = f"--repo_env=PROA_PYTHON={Path(sys.executable).resolve()}"
    # pip's isolation is meant for this process, and would hide the build environment's packages.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    bazel = [sys.executable, "tools/bazel"]
    command = [*bazel, "build", option, TARGET]
    if "config" in settings:  # pip install . -C config=cuda
        command.append(f"--config={settings['config']}")
    status = subprocess.run(command, env=environment, check=False).returncode
    # The server would idle for hours, perhaps on a clone that pip has deleted.
    subprocess.run([*bazel, "shutdown"], env=environment, check=False)
    if status:
        sys.exit(f"proa: could not build {TARGET}")
    return Path("bazel-bin/tools/package/wheel")


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    package = _build_package(config_settings or {})
    files = {
        str(file.relative_to(package)): file.read_bytes()
        for file in sorted(package.rglob("*"))
        if file.is_file() and "__pycache__" not in file.parts
    }
    command = f"{STEM}.data/scripts/proa"
    files[command] = Path(__file__).with_name("command.py").read_bytes()
    info = f"{STEM}.dist-info"
    files[f"{info}/METADATA"] = _metadata()
    files[f"{info}/LICENSE"] = Path("LICENSE").read_bytes()
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: proa\nRoot-Is-Purelib: false\nTag: {_tag()}\n".encode()
    )
    record = ""
    for path, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        record += f"{path},sha256={digest},{len(data)}\n"
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    name = f"{STEM}-{_tag()}.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
        for path, data in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (
                0o100755 if path in (command, "proa/_program") else 0o100644
            ) << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"{STEM}.tar.gz"
    with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
        for file in subprocess.check_output(["git", "ls-files"], text=True).splitlines():
            archive.add(file, f"{STEM}/{file}")
        entry = tarfile.TarInfo(f"{STEM}/PKG-INFO")
        entry.size = len(_metadata())
        archive.addfile(entry, BytesIO(_metadata()))
    return name
