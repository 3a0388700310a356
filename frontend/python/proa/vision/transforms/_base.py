"""What a transform is, and those that only change how a picture is stored."""

from collections.abc import Callable, Sequence
from types import GenericAlias
from typing import Any

import numpy as np

from proa._C import Tensor
from proa.vision.transforms import functional


def is_traced(img: Any) -> bool:
    """Whether a Program is being built, which must then draw the random numbers itself."""
    return isinstance(img, Tensor) and img._is_traced


def checked_probability(prob: float) -> float:
    if not 0 <= prob <= 1:
        raise AssertionError(f"prob must be within [0, 1], but is {prob}")
    return prob


class Compose:
    """Applies transforms in order."""

    __class_getitem__: Any = classmethod(GenericAlias)

    def __init__(self, transforms: Sequence[Callable[[Any], Any]]) -> None:
        self.transforms = transforms

    def __call__(self, data: Any) -> Any:
        for transform in self.transforms:
            data = transform(data)
        return data

    def __repr__(self) -> str:
        lines = "".join(f"\n    {transform}" for transform in self.transforms)
        return f"{type(self).__name__}({lines}\n)"


class BaseTransform:
    """A transform of a picture, or of a tuple whose first parts are of the kinds in `keys`.

    A subclass defines `_apply_image`, and `_apply_<key>` for any other kind, such as "boxes",
    "coords" or "mask". What its `_get_params(inputs)` returns is in `params` during each call, so
    that all parts can share a random choice.
    """

    __class_getitem__: Any = classmethod(GenericAlias)

    def __init__(self, keys: Sequence[str] | None = None) -> None:
        self.keys = ("image",) if keys is None else keys
        self.params: Any = None
        if not isinstance(self.keys, Sequence):
            raise ValueError(f"keys must be a sequence, but is {keys!r}")
        for key in self.keys:
            if not hasattr(self, f"_apply_{key}"):
                raise NotImplementedError(f"{type(self).__name__} knows no {key!r} in its keys")

    def __call__(self, inputs: Any) -> Any:
        parts = inputs if isinstance(inputs, tuple) else (inputs,)
        self.params = self._get_params(parts)
        done = [getattr(self, f"_apply_{key}")(x) for key, x in zip(self.keys, parts, strict=False)]
        outputs = (*done, *parts[len(done) :])
        return outputs[0] if len(outputs) == 1 else outputs

    def _get_params(self, inputs: Any) -> Any:
        return None

    def _apply_image(self, img: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not transform this kind of input")

    _apply_boxes = _apply_coords = _apply_mask = _apply_image


class ToTensor(BaseTransform):
    """Gives a Tensor with an axis of channels. Bytes become float32 from 0 to 1."""

    def __init__(self, data_format: str = "CHW", keys: Sequence[str] | None = None) -> None:
        super().__init__(keys)
        self.data_format = data_format

    def _apply_image(self, img: Any) -> Any:
        return functional.to_tensor(img, self.data_format)


class Normalize(BaseTransform):
    """(img - mean) / std, by channel. A single number stands for three channels."""

    def __init__(
        self,
        mean: float | Sequence[float] = 0.0,
        std: float | Sequence[float] = 1.0,
        data_format: str = "CHW",
        to_rgb: bool = False,
        keys: Sequence[str] | None = None,
    ) -> None:
        super().__init__(keys)
        self.mean, self.std = ([x] * 3 if np.ndim(x) == 0 else x for x in (mean, std))
        self.data_format, self.to_rgb = data_format, to_rgb

    def _apply_image(self, img: Any) -> Any:
        return functional.normalize(img, self.mean, self.std, self.data_format, self.to_rgb)


class Transpose(BaseTransform):
    """Permutes the axes, by default from HWC to CHW. Pillow's picture gives an array."""

    def __init__(self, order: Sequence[int] = (2, 0, 1), keys: Sequence[str] | None = None) -> None:
        super().__init__(keys)
        self.order = order

    def _apply_image(self, img: Any) -> Any:
        pixels: Any = img if isinstance(img, Tensor) else np.atleast_3d(np.asarray(img))
        return pixels.transpose(self.order)
