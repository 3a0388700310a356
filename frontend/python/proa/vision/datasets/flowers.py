"""Oxford's pictures of 102 kinds of flowers."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proa.utils import try_import
from proa.utils._archives import unpacked
from proa.vision.datasets._published import Path, PublishedDataset, Transform, located

DATA_URL = "http://paddlemodels.bj.bcebos.com/flowers/102flowers.tgz"
LABEL_URL = "http://paddlemodels.bj.bcebos.com/flowers/imagelabels.mat"
SETID_URL = "http://paddlemodels.bj.bcebos.com/flowers/setid.mat"
DATA_MD5 = "52808999861908f626f3c1f4e79d11fa"
LABEL_MD5 = "e0620be6f572b9609742df49c70aed4d"
SETID_MD5 = "a5357ecc9cb78c4bef273ce3793fc85c"

# Paddle trains on the published test set, which is the larger.
_SETS = {"train": "tstid", "valid": "valid", "test": "trnid"}


class Flowers(PublishedDataset):
    """Pairs of a picture and an int64 label of shape [1], which counts from 1. `mode` is "train",
    "valid" or "test". It needs Pillow and SciPy, and unpacks the pictures beside their archive."""

    def __init__(
        self,
        data_file: Path | None = None,
        label_file: Path | None = None,
        setid_file: Path | None = None,
        mode: str = "train",
        transform: Transform | None = None,
        download: bool = True,
        backend: str | None = None,
    ) -> None:
        super().__init__(mode, _SETS, transform, backend)
        read_table = try_import("scipy.io").loadmat
        archive = os.path.abspath(located(data_file, download, DATA_URL, DATA_MD5, "flowers"))
        labels = located(label_file, download, LABEL_URL, LABEL_MD5, "flowers")
        sets = located(setid_file, download, SETID_URL, SETID_MD5, "flowers")
        self.labels = read_table(labels)["labels"][0]
        self.indexes = read_table(sets)[_SETS[self.mode]][0]
        self._folder = os.path.join(os.path.dirname(archive), "jpg")
        if not all(os.path.isfile(self._path(number)) for number in self.indexes):
            self._folder = unpacked(archive)

    def _path(self, number: int) -> str:
        return os.path.join(self._folder, f"image_{number:05}.jpg")

    def __getitem__(self, idx: int) -> tuple[Any, NDArray[np.int64]]:
        number = self.indexes[idx]
        picture = try_import("PIL.Image").open(self._path(number))
        return self._transformed(picture), np.array([self.labels[number - 1]], np.int64)

    def __len__(self) -> int:
        return len(self.indexes)
