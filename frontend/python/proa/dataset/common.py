"""The cache of downloaded datasets, under the name that Paddle's users import it by."""

import os
import pathlib

from proa.utils import download as _download

DATA_HOME = os.path.expanduser("~/.cache/paddle/dataset")


def md5file(fname: str | os.PathLike[str]) -> str:
    """The MD5 of a file, in hexadecimal."""
    with open(fname, "rb") as file:
        return _download._md5(file)


def _inside(folder: str, name: str) -> str:
    if os.path.isabs(name) or ".." in pathlib.PurePath(name).parts:
        raise ValueError(f"{name!r} would be outside {folder}")
    return os.path.join(folder, name)


def download(url: str, module_name: str, md5sum: str | None, save_name: str | None = None) -> str:
    """The path of a file in the folder `module_name` of `DATA_HOME`, which is fetched unless it is
    there and has that MD5."""
    folder = _inside(DATA_HOME, module_name)
    if save_name is None:
        return _download.get_path_from_url(url, folder, md5sum, decompress=False)
    if not _download.is_url(url):
        raise ValueError(f"url must be the http or https address of a file, but is {url!r}")
    path = _inside(folder, save_name)
    if not _download._is_there(path, md5sum):
        _download._fetch(url, path, md5sum)
    return path


def _check_exists_and_download(
    path: str | None, url: str, md5: str | None, module_name: str, download: bool = True
) -> str:
    if path and os.path.exists(path):
        return path
    if not download:
        raise ValueError(f"{path} does not exist, and download is off")
    return _fetch(url, module_name, md5)


_fetch = download  # For a function in which an argument hides that name.
