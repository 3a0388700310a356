"""Fetches pretrained weights and other files, to where Paddle keeps them."""

import contextlib
import hashlib
import os
import string
import time
import urllib.parse
from collections.abc import Iterable
from typing import IO

from proa import _missing
from proa._writing import writing

__all__ = ["get_path_from_url", "get_weights_path_from_url", "is_url"]

WEIGHTS_HOME = os.path.expanduser("~/.cache/paddle/hapi/weights")
DOWNLOAD_RETRY_LIMIT = 3
_SECONDS_BETWEEN_TRIES = 1.0
_SILENT_SECONDS = 60
_ORIGIN = "user.proa.origin"  # The extended attribute with the digest of a file's URL.
_LONGEST_NAME = 255  # In bytes, on the usual file systems.


def _md5(source: IO[bytes], copy: IO[bytes] | None = None) -> str:
    digest = hashlib.md5(usedforsecurity=False)
    while chunk := source.read(1 << 20):
        digest.update(chunk)
        if copy:
            copy.write(chunk)
    return digest.hexdigest()


def _is_there(path: str, md5sum: str | None) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return not md5sum or _md5(file) == md5sum


def _file_name(url: str) -> str:
    """With the query, which may be all that tells one file from another."""
    address = urllib.parse.urlsplit(url)
    name = os.path.basename(address.path)
    if address.query:
        name += "?" + address.query.replace("/", "%2F")
    if not is_url(url) or name in ("", ".", ".."):
        raise ValueError(f"url must be the http or https address of a file, but is {url!r}")
    if len(whole := name.encode()) > _LONGEST_NAME:
        return f"{whole[:128].decode(errors='ignore')}-{hashlib.sha256(whole).hexdigest()}"
    return name


def _digest(url: str) -> bytes:
    """A URL itself may hold a password."""
    return hashlib.sha256(url.encode()).hexdigest().encode()


def _origin(path: str) -> bytes | None:
    """None if the file is absent, if someone else put it there, or if it cannot have attributes."""
    try:
        return os.getxattr(path, _ORIGIN)
    except OSError:
        return None


def _cached_path(url: str, root_dir: str | os.PathLike[str], md5sum: str | None) -> str:
    """Paddle's, unless a file of the same name from another address is there."""
    path = os.path.join(root_dir, name := _file_name(url))
    is_taken = _origin(path) not in (None, _digest(url))
    if is_taken and not (md5sum and _is_there(path, md5sum)):
        return os.path.join(root_dir, _digest(url)[:16].decode(), name)
    return path


def _fetch(url: str, path: str, md5sum: str | None) -> None:
    # These are slow to import, and few programs need them.
    from http.client import HTTPException
    from urllib.request import urlopen

    quoted = urllib.parse.quote(url, safe=string.punctuation)  # Spaces, and what is not ASCII.
    failure = None
    for _ in range(max(DOWNLOAD_RETRY_LIMIT, 1)):
        if failure:
            time.sleep(_SECONDS_BETWEEN_TRIES)
        try:
            with urlopen(quoted, timeout=_SILENT_SECONDS) as response, writing(path) as file:
                if response.status != 200:
                    raise OSError(f"the server answered {response.status} {response.reason}")
                found = _md5(response, file)
                if response.length:
                    raise OSError(f"it ended {response.length} bytes early")
                if md5sum and found != md5sum:
                    raise OSError(f"its MD5 is {found}, not {md5sum}")
                with contextlib.suppress(OSError):
                    os.setxattr(file.fileno(), _ORIGIN, _digest(url))
            return
        except (OSError, HTTPException) as error:
            failure = error
    raise RuntimeError(f"cannot download {url} to {path}: {failure}") from failure


def is_url(path: str) -> bool:
    """Whether it starts with http:// or https://."""
    return path.lower().startswith(("http://", "https://"))


def get_path_from_url(
    url: str,
    root_dir: str | os.PathLike[str],
    md5sum: str | None = None,
    check_exist: bool = True,
    decompress: bool = True,
    method: str = "get",
) -> str:
    """The path of the file in `root_dir`, which is downloaded unless it is there and has that MD5.
    A tar or zip archive is unpacked beside itself, and the path is then that of its contents."""
    if method != "get":
        raise ValueError(f'method must be "get", but is {method!r}')
    path = _cached_path(url, root_dir, md5sum)
    if not (check_exist and _is_there(path, md5sum)):
        _fetch(url, path, md5sum)
    return _decompress(path) if decompress else path


def _decompress(fname: str) -> str:
    """Unpacks an archive beside itself, and gives the path of its contents."""
    from proa.utils._archives import unpacked  # Slow to import too.

    return unpacked(fname)


def _get_unique_endpoints(trainer_endpoints: Iterable[str]) -> set[str]:
    """One "host:port" for each host: the process that is to download for the others there."""
    first = {each.partition(":")[0]: each for each in sorted(trainer_endpoints, reverse=True)}
    return set(first.values())


def get_weights_path_from_url(url: str, md5sum: str | None = None) -> str:
    """`get_path_from_url`, into `WEIGHTS_HOME`."""
    return get_path_from_url(url, WEIGHTS_HOME, md5sum)


_missing.explain_missing_names(__name__)
