"""The segmentation set of Pascal VOC 2012."""

import io
import tarfile
from typing import Any

import numpy as np

from proa.utils import try_import
from proa.vision.datasets._published import Path, PublishedDataset, Transform, located

VOC_URL = "https://dataset.bj.bcebos.com/voc/VOCtrainval_11-May-2012.tar"
VOC_MD5 = "6cd6e144f989b92b3379bac3b3de84fd"

_ROOT = "VOCdevkit/VOC2012"
_SETS = {"train": "trainval", "valid": "val", "test": "train"}  # As Paddle has them.


class VOC2012(PublishedDataset):
    """Pairs of a picture and a picture of its classes, read from the archive by Pillow. `mode` is
    "train", "valid" or "test". Only the first of a pair is transformed."""

    def __init__(
        self,
        data_file: Path | None = None,
        mode: str = "train",
        transform: Transform | None = None,
        download: bool = True,
        backend: str | None = None,
    ) -> None:
        super().__init__(mode, _SETS, transform, backend)
        self.data_file = located(data_file, download, VOC_URL, VOC_MD5, "voc2012")
        with tarfile.open(self.data_file) as archive:
            self._members = {member.name: member for member in archive if member.isfile()}
        names = (
            self._read(f"{_ROOT}/ImageSets/Segmentation/{_SETS[self.mode]}.txt").decode().split()
        )
        self.data = [f"{_ROOT}/JPEGImages/{name}.jpg" for name in names]
        self.labels = [f"{_ROOT}/SegmentationClass/{name}.png" for name in names]

    def _read(self, name: str) -> bytes:
        # Opened each time, since a loader's workers would share one file's position.
        with tarfile.open(self.data_file) as archive:
            if name not in self._members or not (file := archive.extractfile(self._members[name])):
                raise ValueError(f"{self.data_file} lacks the file {name}")
            return file.read()

    def __getitem__(self, idx: int) -> tuple[Any, Any]:
        names = self.data[idx], self.labels[idx]
        picture, classes = (try_import("PIL.Image").open(io.BytesIO(self._read(x))) for x in names)
        if self.backend == "cv2":
            classes = np.asarray(classes).astype(self.dtype)
        return self._transformed(picture), classes

    def __len__(self) -> int:
        return len(self.data)
