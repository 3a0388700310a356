"""Unpacks tar and zip archives, which are not trusted."""

import os
import pathlib
import tarfile
import tempfile
import zipfile
import zlib


def _extract(path: str, folder: str) -> list[str]:
    """The names of the members, of which a file that is no archive has none."""
    if tarfile.is_tarfile(path):
        with tarfile.open(path) as tar:
            if names := _checked(tar.getnames()):
                if not hasattr(tarfile, "data_filter"):
                    raise OSError("this Python cannot do so safely; take its latest patch release")
                tar.extractall(folder, filter="data")  # Refuses devices, and links that lead out.
            return names
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            names = _checked(zipped.namelist())
            zipped.extractall(folder)
            return names
    return []


def _checked(names: list[str]) -> list[str]:
    for name in names:
        if os.path.isabs(name) or ".." in name.split("/"):
            raise OSError(f"{name!r} is outside the archive's folder")
    return names


def _merge(source: str, target: str) -> None:
    """Moves `source` to `target`, and keeps any other files that are there."""
    if all(os.path.isdir(each) and not os.path.islink(each) for each in (source, target)):
        for name in os.listdir(source):
            _merge(os.path.join(source, name), os.path.join(target, name))
    else:
        os.replace(source, target)


def _home(path: str) -> str:
    """Where to unpack. Archives whose addresses differ only in the query have members of the same
    names, so once there is a second, each gets a folder."""
    folder, name = os.path.split(path)
    stem = name.partition("?")[0]
    for other in pathlib.Path(folder).iterdir():
        if other.name != name and other.name.partition("?")[0] == stem and other.is_file():
            return f"{path}-unpacked"
    return folder


def unpacked(path: str) -> str:
    """The archive's one file or folder, or else a folder named after it that has its members; or
    `path` if it is no archive. Nothing appears until all of it has been read."""
    if not (tarfile.is_tarfile(path) or zipfile.is_zipfile(path)):
        return path
    try:
        with tempfile.TemporaryDirectory(prefix=".proa-", dir=os.path.dirname(path)) as scratch:
            draft = os.path.join(scratch, "members")
            tops = {name.split("/")[0] for name in _extract(path, draft)}
            if not tops:
                return path
            home = _home(path)
            if len(tops) == 1:
                _merge(draft, os.path.realpath(home))
                return os.path.join(home, tops.pop())
            stem, suffix = os.path.splitext(path)
            folder = stem if suffix and home == os.path.dirname(path) else f"{path}-unpacked"
            _merge(draft, folder)
            return folder
    except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error) as error:
        raise RuntimeError(f"cannot unpack {path}: {error}") from error
