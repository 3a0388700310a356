"""Fetches pretrained weights, into the folder where Paddle keeps them."""

import hashlib
import os
import urllib.parse
from typing import IO

from proa import _missing
from proa._writing import writing

__all__ = ["get_weights_path_from_url"]

WEIGHTS_HOME = os.path.expanduser("~/.cache/paddle/hapi/weights")
_SILENT_SECONDS = 60


def _md5(source: IO[bytes], copy: IO[bytes] | None = None) -> str:
    digest = hashlib.md5(usedforsecurity=False)
    while chunk := source.read(1 << 20):
        digest.update(chunk)
        if copy:
            copy.write(chunk)
    return digest.hexdigest()


def _fetch(url: str, path: str, md5sum: str | None) -> None:
    # These are slow to import, and few programs need them.
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(url, timeout=_SILENT_SECONDS) as response, writing(path) as file:
            found = _md5(response, file)
            if response.length:
                raise OSError(f"it ended {response.length} bytes early")
            if md5sum and found != md5sum:
                raise OSError(f"its MD5 is {found}, not {md5sum}")
    except (OSError, HTTPException) as error:
        raise RuntimeError(f"cannot download {url} to {path}: {error}") from error


def get_weights_path_from_url(url: str, md5sum: str | None = None) -> str:
    """The path of the file, which is downloaded unless it is there and has that MD5."""
    address = urllib.parse.urlsplit(url)
    name = os.path.basename(address.path)
    if address.scheme not in ("http", "https") or name in ("", ".", ".."):
        raise ValueError(f"url must be the http or https address of a file, but is {url!r}")
    if name.endswith((".tar", ".tar.gz", ".tgz", ".zip")):
        raise NotImplementedError(f"proa does not unpack archives, such as {name}")
    path = os.path.join(WEIGHTS_HOME, name)
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if not md5sum or _md5(file) == md5sum:
                return path
    _fetch(url, path, md5sum)
    return path


_missing.explain_missing_names(__name__)
