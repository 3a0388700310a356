"""CIFAR's small colour pictures, from the archives of pickles that it is published in."""

import os
import pickle
import tarfile
import zlib
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from proa._unpickling import unpickled
from proa.vision.datasets._published import Path, PublishedDataset, Transform, located

URL_PREFIX = "https://dataset.bj.bcebos.com/cifar/"
CIFAR10_URL = URL_PREFIX + "cifar-10-python.tar.gz"
CIFAR10_MD5 = "c58f30108f718f92721af3b95e74349a"
CIFAR100_URL = URL_PREFIX + "cifar-100-python.tar.gz"
CIFAR100_MD5 = "eb9058c3a382ffc7106e4002c42a8d85"


def _samples(file: IO[bytes]) -> list[tuple[NDArray[Any], int]]:
    batch = unpickled(file, as_numpy=True, keep_name_table=False)
    if not isinstance(batch, dict):
        raise ValueError(f"a batch in it is a {type(batch).__name__}")
    parts = {key.decode() if isinstance(key, bytes) else key: part for key, part in batch.items()}
    rows, labels = parts.get("data"), parts.get("labels", parts.get("fine_labels"))
    if labels is None or rows is None or np.shape(rows) != (len(labels), 3 * 32 * 32):
        raise ValueError("a batch in it lacks a 32x32 picture and a label for each sample")
    return list(zip(np.asarray(rows), labels, strict=True))


class Cifar10(PublishedDataset):
    """Pairs of a 32x32 picture and a 0-D int64 label. `mode` is "train" or "test". Reading the
    archive runs no code from it, and unpacks nothing."""

    def __init__(
        self,
        data_file: Path | None = None,
        mode: str = "train",
        transform: Transform | None = None,
        download: bool = True,
        backend: str | None = None,
    ) -> None:
        super().__init__(mode, ("train", "test"), transform, backend)
        self._init_url_md5_flag()
        self.data_file = located(data_file, download, self.data_url, self.data_md5, "cifar")
        batches = {}
        try:
            with tarfile.open(self.data_file) as archive:
                for member in archive:
                    is_wanted = member.isfile() and self.flag in os.path.basename(member.name)
                    if is_wanted and (file := archive.extractfile(member)):
                        batches[member.name] = _samples(file)
        except (
            EOFError,
            ValueError,
            pickle.UnpicklingError,
            tarfile.TarError,
            zlib.error,
        ) as error:
            raise ValueError(f"cannot read CIFAR from {self.data_file}: {error}") from error
        if not batches:
            raise ValueError(f"{self.data_file} has no member named like {self.flag}")
        self.data = [sample for name in sorted(batches) for sample in batches[name]]

    def _init_url_md5_flag(self) -> None:
        self.data_url, self.data_md5 = CIFAR10_URL, CIFAR10_MD5
        self.flag = "data_batch" if self.mode == "train" else "test_batch"

    def __getitem__(self, idx: int) -> tuple[Any, NDArray[np.int64]]:
        planes, label = self.data[idx]
        picture = np.reshape(planes, (3, 32, 32)).transpose(1, 2, 0)
        return self._transformed(picture), np.array(label, np.int64)

    def __len__(self) -> int:
        return len(self.data)


class Cifar100(Cifar10):
    """As Cifar10, with 100 classes."""

    def _init_url_md5_flag(self) -> None:
        self.data_url, self.data_md5, self.flag = CIFAR100_URL, CIFAR100_MD5, self.mode
