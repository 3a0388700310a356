"""MNIST's handwritten digits, and Fashion-MNIST's clothes in the same format."""

import gzip
import math
import struct
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proa.vision.datasets._published import Path, PublishedDataset, Transform, located

_OF_BYTES = 0x800  # The magic number of an IDX file of bytes, less its rank.


def _read_idx(path: str, rank: int) -> NDArray[np.uint8]:
    try:
        with gzip.open(path) as file:
            magic, *shape = struct.unpack(f">{rank + 1}I", file.read(4 * (rank + 1)))
            if magic != _OF_BYTES + rank:
                raise ValueError(f"{path} is not an IDX file of rank {rank}")
            # In pieces, since the header may promise far more than there is.
            data, size = bytearray(), math.prod(shape)
            while len(data) < size and (piece := file.read(min(size - len(data), 1 << 24))):
                data += piece
    except (EOFError, struct.error, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path} is not a gzipped IDX file: {error}") from error
    if len(data) != size:
        raise ValueError(f"{path} has {len(data)} bytes for the shape {shape}")
    return np.frombuffer(data, np.uint8).reshape(shape)


class MNIST(PublishedDataset):
    """Pairs of a 28x28 gray picture and an int64 label of shape [1], to "train" or "test" on."""

    NAME = "mnist"
    URL_PREFIX = "https://dataset.bj.bcebos.com/mnist/"
    TRAIN_IMAGE_URL = URL_PREFIX + "train-images-idx3-ubyte.gz"
    TRAIN_LABEL_URL = URL_PREFIX + "train-labels-idx1-ubyte.gz"
    TEST_IMAGE_URL = URL_PREFIX + "t10k-images-idx3-ubyte.gz"
    TEST_LABEL_URL = URL_PREFIX + "t10k-labels-idx1-ubyte.gz"
    TRAIN_IMAGE_MD5 = "f68b3c2dcbeaaa9fbdd348bbdeb94873"
    TRAIN_LABEL_MD5 = "d53e105ee54ea40749a09fcbcd1e9432"
    TEST_IMAGE_MD5 = "9fb629c4189551a2d022fa330f9573f3"
    TEST_LABEL_MD5 = "ec29112dd5afa0611ce80d1b7f02629c"

    def __init__(
        self,
        image_path: Path | None = None,
        label_path: Path | None = None,
        mode: str = "train",
        transform: Transform | None = None,
        download: bool = True,
        backend: str | None = None,
    ) -> None:
        super().__init__(mode, ("train", "test"), transform, backend)

        def file(path: Path | None, part: str) -> str:
            url, md5 = (getattr(self, f"{self.mode.upper()}_{part}_{x}") for x in ("URL", "MD5"))
            return located(path, download, url, md5, self.NAME)

        self.image_path, self.label_path = file(image_path, "IMAGE"), file(label_path, "LABEL")
        images, labels = _read_idx(self.image_path, 3), _read_idx(self.label_path, 1)
        if len(images) != len(labels):
            raise ValueError(f"there are {len(images)} pictures, but {len(labels)} labels")
        self._shape = images.shape[1:]
        # Lists of flat floats and of labels, as in Paddle: users cut them and plot from them.
        self.images = list(images.reshape(len(images), math.prod(self._shape)).astype(np.float32))
        self.labels = list(labels.astype(np.int64)[:, None])

    def __getitem__(self, idx: int) -> tuple[Any, NDArray[np.int64]]:
        picture = self._transformed(self.images[idx].reshape(self._shape))
        return picture, self.labels[idx].astype(np.int64)

    def __len__(self) -> int:
        return len(self.labels)


class FashionMNIST(MNIST):
    """As MNIST, with ten kinds of clothes."""

    NAME = "fashion-mnist"
    URL_PREFIX = "https://dataset.bj.bcebos.com/fashion_mnist/"
    TRAIN_IMAGE_URL = URL_PREFIX + "train-images-idx3-ubyte.gz"
    TRAIN_LABEL_URL = URL_PREFIX + "train-labels-idx1-ubyte.gz"
    TEST_IMAGE_URL = URL_PREFIX + "t10k-images-idx3-ubyte.gz"
    TEST_LABEL_URL = URL_PREFIX + "t10k-labels-idx1-ubyte.gz"
    TRAIN_IMAGE_MD5 = "8d4fb7e6c68d591d4c3dfef9ec88bf0d"
    TRAIN_LABEL_MD5 = "25c81989df183df01b3e8a0aad5dffbe"
    TEST_IMAGE_MD5 = "bef4ecab320f06d8554ea6380940ec79"
    TEST_LABEL_MD5 = "bb300cfdad3c16e7a12a480ee83cd310"
