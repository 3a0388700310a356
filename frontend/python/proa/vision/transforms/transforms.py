"""The transforms that are classes, under the name that Paddle's users import them by."""

from proa.vision.transforms._base import (
    BaseTransform,
    Compose,
    Normalize,
    ToTensor,
    Transpose,
)
from proa.vision.transforms._colour import (
    BrightnessTransform,
    ColorJitter,
    ContrastTransform,
    Grayscale,
    HueTransform,
    SaturationTransform,
)
from proa.vision.transforms._warps import (
    RandomAffine,
    RandomHorizontalFlip,
    RandomPerspective,
    RandomRotation,
    RandomVerticalFlip,
)
from proa.vision.transforms._windows import (
    CenterCrop,
    Pad,
    RandomCrop,
    RandomErasing,
    RandomResizedCrop,
    Resize,
)

__all__ = [
    "BaseTransform",
    "BrightnessTransform",
    "CenterCrop",
    "ColorJitter",
    "Compose",
    "ContrastTransform",
    "Grayscale",
    "HueTransform",
    "Normalize",
    "Pad",
    "RandomAffine",
    "RandomCrop",
    "RandomErasing",
    "RandomHorizontalFlip",
    "RandomPerspective",
    "RandomResizedCrop",
    "RandomRotation",
    "RandomVerticalFlip",
    "Resize",
    "SaturationTransform",
    "ToTensor",
    "Transpose",
]
