"""Writes the archives of npz_test.cc to a folder, with NumPy itself and Python's zipfile."""

import copy
import io
import os
import sys
import zipfile
from typing import Any
from unittest import mock

import numpy as np

ARRAYS: dict[str, Any] = {
    "x": np.arange(6, dtype=np.float32).reshape(2, 3),
    "层/ids": np.asfortranarray(np.arange(6, dtype=">i8").reshape(3, 2)),
    "scalar": np.True_,
    "none": np.zeros((0, 2), np.int32),
}


def npy(shape: tuple[int, ...], data: bytes) -> bytes:
    file = io.BytesIO()
    header = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue() + data


def main() -> None:
    os.chdir(sys.argv[1])
    np.savez("stored", **ARRAYS)
    # Zeros come close to the most that deflate can do.
    np.savez_compressed("compressed", np.zeros(1 << 24, np.uint8), **ARRAYS)
    with mock.patch("zipfile.ZIP64_LIMIT", 0):  # As for arrays of gigabytes.
        np.savez_compressed("zip64", **ARRAYS)
    np.savez("empty")
    np.savez("pickled", x=np.array([{}]))

    array = npy((1000,), bytes(1000))
    with zipfile.ZipFile("bzip2.npz", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("x.npy", array)
    with zipfile.ZipFile("huge_shape.npz", "w") as archive:
        archive.writestr("x.npy", npy((1 << 40,), b"abc"))
    with zipfile.ZipFile("huge_size.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", array)
        archive.filelist[0].file_size = 1 << 40
    with zipfile.ZipFile("overlapping.npz", "w") as archive:
        archive.writestr("x.npy", array)
        archive.filelist.append(copy.copy(archive.filelist[0]))
        archive.filelist[1].filename = "y.npy"
    with zipfile.ZipFile("text.npz", "w") as archive:
        archive.writestr("notes\n.txt", "hello")
    with zipfile.ZipFile("twice.npz", "w") as archive:
        archive.writestr("x", array)
        archive.writestr("x.npy", array)


if __name__ == "__main__":
    main()
