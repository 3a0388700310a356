"""Files as tensors of bytes, and the pictures in them. Both work only in eager mode."""

import io

import numpy as np

from proa._C import Tensor, dtype, is_tracing, to_tensor


def read_file(filename: str, name: str | None = None) -> Tensor:
    """The bytes of a file, as a uint8 vector."""
    if is_tracing():  # It would be read once, and not on each run.
        raise NotImplementedError("read_file cannot be part of a Program")
    return to_tensor(np.fromfile(filename, np.uint8))


def decode_jpeg(x: Tensor, mode: str = "unchanged", name: str | None = None) -> Tensor:
    """The picture in the bytes of a JPEG file, as uint8 [channels, height, width]. `mode` is
    "unchanged", "gray" or "rgb". It needs Pillow."""
    from PIL import Image

    if mode not in ("unchanged", "gray", "rgb"):
        raise ValueError(f"decode_jpeg: mode must be unchanged, gray or rgb, not {mode!r}")
    if x.dtype is not dtype.uint8 or x.ndim != 1:
        raise ValueError(f"decode_jpeg takes a uint8 vector, not {x.dtype} of shape {x.shape}")
    try:
        with Image.open(io.BytesIO(x.numpy().tobytes()), formats=["JPEG"]) as picture:
            is_gray = mode == "gray" or (mode == "unchanged" and picture.mode == "L")
            pixels = np.atleast_3d(picture.convert("L" if is_gray else "RGB"))
    except OSError as error:
        raise ValueError(f"decode_jpeg: the bytes are not a whole JPEG file: {error}") from None
    return to_tensor(np.ascontiguousarray(pixels.transpose(2, 0, 1)))._beside(x)
