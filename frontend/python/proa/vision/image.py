"""Whether pictures are read as Pillow's, or as OpenCV's arrays."""

import os
from typing import Any

from proa.utils import try_import
from proa.vision.transforms.functional import to_tensor

__all__ = ["get_image_backend", "image_load", "set_image_backend"]

_BACKENDS = ("pil", "cv2", "tensor")
_backend = "pil"


def _checked(backend: str) -> str:
    if backend not in _BACKENDS:
        raise ValueError(f"backend must be one of {_BACKENDS}, but is {backend!r}")
    return backend


def set_image_backend(backend: str) -> None:
    """Chooses "pil", "cv2" or "tensor" for `image_load` and the datasets."""
    global _backend
    _backend = _checked(backend)


def get_image_backend() -> str:
    """What `set_image_backend` chose, and at first "pil"."""
    return _backend


def image_load(path: str | os.PathLike[str], backend: str | None = None) -> Any:
    """Pillow's picture; OpenCV's array, with blue first; or what `to_tensor` makes of the first."""
    chosen = _backend if backend is None else _checked(backend)
    if chosen == "cv2":
        pixels = try_import("cv2").imread(os.fspath(path))
        if pixels is None:
            raise OSError(f"OpenCV cannot read a picture from {os.fspath(path)}")
        return pixels
    picture = try_import("PIL.Image").open(path)
    return picture if chosen == "pil" else to_tensor(picture)
