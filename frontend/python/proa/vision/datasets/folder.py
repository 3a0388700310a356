"""Datasets of the files in a folder."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from proa.io import Dataset
from proa.vision.datasets._published import Path, Transform
from proa.vision.image import get_image_backend, image_load

IMG_EXTENSIONS = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp")


def has_valid_extension(filename: str, extensions: Sequence[str]) -> bool:
    """In either case of letters."""
    if isinstance(extensions, str):
        raise AssertionError(f"extensions must be a list or a tuple, but is {extensions!r}")
    return filename.lower().endswith(tuple(each.lower() for each in extensions))


def pil_loader(path: str) -> Any:
    """Pillow's picture, in RGB."""
    with image_load(path, "pil") as picture:
        return picture.convert("RGB")


def cv2_loader(path: str) -> Any:
    """An array with red first."""
    return image_load(path, "cv2")[..., ::-1].copy()


def default_loader(path: str) -> Any:
    """That of the image backend."""
    return cv2_loader(path) if get_image_backend() == "cv2" else pil_loader(path)


def _walk(folder: str, above: frozenset[str] = frozenset()) -> Iterator[tuple[str, str]]:
    """The folder and name of every file. It follows links, but not around a loop."""
    if (real := os.path.realpath(folder)) not in above:
        for entry in list(os.scandir(folder)):
            if entry.is_dir():
                yield from _walk(entry.path, above | {real})
            else:
                yield folder, entry.name


class _Folder(Dataset[Any]):
    samples: list[Any]

    def __init__(
        self,
        root: Path,
        loader: Callable[[str], Any] | None = None,
        extensions: Sequence[str] | None = None,
        transform: Transform | None = None,
        is_valid_file: Callable[[str], bool] | None = None,
    ) -> None:
        self.root, self.loader, self.transform = root, loader or default_loader, transform
        self.extensions = IMG_EXTENSIONS if extensions is None else extensions

        def is_wanted(path: str) -> bool:
            if is_valid_file is not None and extensions is None:
                return is_valid_file(path)
            is_valid = is_valid_file is None or is_valid_file(path)
            return is_valid and has_valid_extension(path, self.extensions)

        def files(folder: str) -> list[str]:
            paths = (os.path.join(*parts) for parts in sorted(_walk(folder)))
            return list(filter(is_wanted, paths))

        self.samples = self._gather(os.path.expanduser(root), files)
        if not self.samples:
            kinds = ", ".join(self.extensions)
            raise RuntimeError(f"{type(self).__name__} finds no sample in {root}; it takes {kinds}")

    def _gather(self, root: str, files: Callable[[str], list[str]]) -> list[Any]:
        return files(root)

    def _load(self, path: str) -> Any:
        sample = self.loader(path)
        return sample if self.transform is None else self.transform(sample)

    def __len__(self) -> int:
        return len(self.samples)


class ImageFolder(_Folder):
    """A list of one sample for each file under `root` that has one of `extensions` (by default, a
    picture's) and passes `is_valid_file`."""

    def __getitem__(self, index: int) -> list[Any]:
        return [self._load(self.samples[index])]


class DatasetFolder(_Folder):
    """Pairs of a sample and the number of its class, where each folder in `root` is a class. Files
    are chosen as by ImageFolder."""

    def _find_classes(self, dir: str) -> tuple[list[str], dict[str, int]]:
        classes = sorted(entry.name for entry in os.scandir(dir) if entry.is_dir())
        return classes, {name: number for number, name in enumerate(classes)}

    def _gather(self, root: str, files: Callable[[str], list[str]]) -> list[Any]:
        self.classes, self.class_to_idx = self._find_classes(root)
        samples = [
            (path, number)
            for name, number in sorted(self.class_to_idx.items())
            for path in files(os.path.join(root, name))
        ]
        self.targets = [number for _, number in samples]
        return samples

    def __getitem__(self, index: int) -> tuple[Any, int]:
        path, number = self.samples[index]
        return self._load(path), number
