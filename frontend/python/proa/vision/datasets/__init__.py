"""Well-known sets of pictures, and folders of them."""

from proa import _missing
from proa.vision.datasets.cifar import Cifar10, Cifar100
from proa.vision.datasets.flowers import Flowers
from proa.vision.datasets.folder import DatasetFolder, ImageFolder
from proa.vision.datasets.mnist import MNIST, FashionMNIST
from proa.vision.datasets.voc2012 import VOC2012

__all__ = [
    "MNIST",
    "VOC2012",
    "Cifar10",
    "Cifar100",
    "DatasetFolder",
    "FashionMNIST",
    "Flowers",
    "ImageFolder",
]

_missing.explain_missing_names(__name__)
