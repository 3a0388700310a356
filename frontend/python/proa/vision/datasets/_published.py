"""What the datasets that can be downloaded share."""

import os
from collections.abc import Callable, Collection
from typing import Any, TypeAlias

import numpy as np

from proa.dataset import common
from proa.framework.dtypes import get_default_dtype
from proa.io import Dataset
from proa.utils import try_import
from proa.vision.image import get_image_backend

Path: TypeAlias = str | os.PathLike[str]
Transform: TypeAlias = Callable[[Any], Any]


def located(path: Path | None, download: bool, url: str, md5: str, folder: str) -> str:
    """The user's own file, or else the published one, in the cache."""
    if path:
        return os.fspath(path)
    if not download:
        raise AssertionError(f"there is no path for {os.path.basename(url)}, and download is off")
    return common.download(url, folder, md5)


class PublishedDataset(Dataset[Any]):
    """The "pil" backend gives `transform` Pillow's pictures. The "cv2" backend, which needs no
    OpenCV, gives it arrays with red first, and casts its results to the default dtype."""

    def __init__(
        self, mode: str, modes: Collection[str], transform: Transform | None, backend: str | None
    ) -> None:
        self.mode, self.transform, self.dtype = mode.lower(), transform, get_default_dtype()
        self.backend = get_image_backend() if backend is None else backend
        if self.mode not in modes:
            raise AssertionError(f"mode must be one of {tuple(modes)}, but is {mode!r}")
        if self.backend not in ("pil", "cv2"):
            raise ValueError(f'backend must be "pil" or "cv2", but is {self.backend!r}')

    def _transformed(self, picture: Any) -> Any:
        """Of an array or of Pillow's picture."""
        if self.backend == "cv2":
            picture = np.array(picture)  # A copy, which the transform may write to.
        elif isinstance(picture, np.ndarray):
            image = try_import("PIL.Image", 'install Pillow, or pass backend="cv2" to get arrays')
            picture = image.fromarray(picture.astype(np.uint8))
        if self.transform is not None:
            picture = self.transform(picture)
        return picture.astype(self.dtype) if self.backend == "cv2" else picture
