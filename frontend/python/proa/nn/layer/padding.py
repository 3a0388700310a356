"""Padding layers."""

from typing import Any

from proa._C import Tensor
from proa.nn import functional as F
from proa.nn.layer._function import FunctionLayer, alias
from proa.tensor._arguments import plain

__all__ = ["Pad1D", "Pad2D", "Pad3D", "ZeroPad1D", "ZeroPad2D", "ZeroPad3D"]


def _padded(
    x: Tensor,
    padding: Any,
    mode: str = "constant",
    value: float = 0.0,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    padding = plain(padding)
    widths = [padding] * (2 * x.ndim - 4) if isinstance(padding, int) else padding
    return F.pad(x, widths, mode, value, data_format)


def _zero_padded(
    x: Tensor, padding: Any, data_format: str | None = None, name: str | None = None
) -> Tensor:
    return _padded(x, padding, data_format=data_format)


class _Pad(FunctionLayer):
    _pad = alias("padding")


class Pad1D(_Pad, of=_padded, private=True, data_format="NCL"):
    """Pads a sequence; see `functional.pad`. A number pads every side alike."""


class Pad2D(_Pad, of=_padded, private=True, data_format="NCHW"):
    """Pads an image; see `functional.pad`. A number pads every side alike."""


class Pad3D(_Pad, of=_padded, private=True, data_format="NCDHW"):
    """Pads a volume; see `functional.pad`. A number pads every side alike."""


class ZeroPad1D(_Pad, of=_zero_padded, private=True, data_format="NCL"):
    """Pads a sequence with zeros; see `Pad1D`."""


class ZeroPad2D(_Pad, of=_zero_padded, private=True, data_format="NCHW"):
    """Pads an image with zeros; see `Pad2D`."""


class ZeroPad3D(_Pad, of=_zero_padded, private=True, data_format="NCDHW"):
    """Pads a volume with zeros; see `Pad3D`."""
