"""Layers without parameters: each calls one function with the settings that it was made with."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from proa._C import Tensor
from proa.nn import functional as F
from proa.nn.layer.layers import BuiltinLayer
from proa.tensor._arguments import plain
from proa.tensor.manipulation import flatten, unflatten

__all__ = [  # noqa: RUF022
    "AdaptiveAvgPool1D", "AdaptiveAvgPool2D", "AdaptiveAvgPool3D", "AdaptiveMaxPool1D",
    "AdaptiveMaxPool2D", "AdaptiveMaxPool3D", "AvgPool1D", "AvgPool2D", "AvgPool3D", "BCELoss",
    "BCEWithLogitsLoss", "CELU", "ChannelShuffle", "CosineSimilarity", "CrossEntropyLoss",
    "Dropout", "Dropout2D", "Dropout3D", "ELU", "Flatten", "Fold", "GELU", "GLU", "Hardshrink",
    "Hardsigmoid", "Hardswish", "Hardtanh", "Identity", "KLDivLoss", "L1Loss", "LeakyReLU",
    "LocalResponseNorm", "LogSigmoid", "LogSoftmax", "MSELoss", "MarginRankingLoss", "MaxPool1D",
    "MaxPool2D", "MaxPool3D", "Mish", "NLLLoss", "Pad1D", "Pad2D", "Pad3D", "PairwiseDistance",
    "PixelShuffle", "PixelUnshuffle", "ReLU", "ReLU6", "SELU", "Sigmoid", "Silu", "SmoothL1Loss",
    "SoftMarginLoss", "Softmax", "Softplus", "Softshrink", "Softsign", "Swish", "Tanh",
    "Tanhshrink", "ThresholdedReLU", "Unflatten", "Unfold", "Upsample",
]  # fmt: skip


def _alias(name: str) -> property:
    return property(lambda self: getattr(self, name), lambda self, new: setattr(self, name, new))


def _constructor(settings: inspect.Signature) -> Callable[..., None]:
    def __init__(self: Any, /, *args: Any, **kwargs: Any) -> None:
        BuiltinLayer.__init__(self)
        try:
            bound = settings.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{type(self).__name__}: {error}") from None
        bound.apply_defaults()
        for name, value in bound.arguments.items():
            setattr(self, name, value)

    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    vars(__init__)["__signature__"] = inspect.Signature([own, *settings.parameters.values()])
    return __init__


class _Function(BuiltinLayer):
    """Its arguments are those of the function after the tensors, and become its attributes.

    Paddle's layer lacks those in `extra`, which are therefore keywords. If `private`, Paddle's
    attributes start with an underscore, and subclasses use them so: both spellings work.
    """

    _function: ClassVar[Callable[..., Any]]
    _inputs: ClassVar[tuple[str, ...]]
    _names: ClassVar[tuple[str, ...]]

    def __init_subclass__(
        cls,
        of: Callable[..., Any] | None = None,
        inputs: int = 1,
        private: bool = False,
        extra: tuple[str, ...] = (),
        **defaults: Any,
    ) -> None:
        if of is None:
            return
        taken = list(inspect.signature(of).parameters.values())
        cls._function = staticmethod(inspect.unwrap(of))
        cls._inputs = tuple(each.name for each in taken[:inputs])
        cls._names = tuple(each.name for each in taken[inputs:] if each.name != "name")
        settings = [
            each.replace(
                default=defaults.get(each.name, each.default),
                kind=each.KEYWORD_ONLY if each.name in extra else each.kind,
            )
            for each in taken[inputs:]
            if each.name != "training"
        ]
        settings.sort(key=lambda each: each.kind)
        cls.__init__ = _constructor(inspect.Signature(settings))  # type: ignore[method-assign]
        for each in settings if private else ():
            if each.name not in extra:
                setattr(cls, f"_{each.name}", _alias(each.name))

    if TYPE_CHECKING:

        def __init__(self, *args: Any, **kwargs: Any) -> None: ...

    def forward(self, *inputs: Tensor, **named: Tensor) -> Any:
        if len(inputs) != len(self._inputs) or named:
            inputs = self._in_order(inputs, named)
        return type(self)._function(*inputs, **{name: getattr(self, name) for name in self._names})

    def _in_order(self, inputs: tuple[Tensor, ...], named: dict[str, Tensor]) -> tuple[Tensor, ...]:
        if self._inputs == ("x",) and named.keys() == {"input"}:
            named = {"x": named["input"]}
        rest = self._inputs[len(inputs) :]
        if len(inputs) > len(self._inputs) or named.keys() != set(rest):
            raise TypeError(f"{type(self).__name__} must be called on {', '.join(self._inputs)}")
        return (*inputs, *(named[name] for name in rest))


class _Pool(_Function):
    ksize = _alias("kernel_size")


class _AvgPool(_Pool):
    divisor = _alias("divisor_override")


class _Pad(_Function):
    _pad = _alias("padding")


class Identity(BuiltinLayer):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def forward(self, input: Tensor) -> Tensor:
        return input


# In Paddle these two layers take their arguments in another order than the functions do.
def _unfold(
    x: Tensor,
    kernel_sizes: Any,
    dilations: Any = 1,
    paddings: Any = 0,
    strides: Any = 1,
    name: str | None = None,
) -> Tensor:
    return F.unfold(x, kernel_sizes, strides, paddings, dilations)


def _fold(
    x: Tensor,
    output_sizes: Any,
    kernel_sizes: Any,
    dilations: Any = 1,
    paddings: Any = 0,
    strides: Any = 1,
    name: str | None = None,
) -> Tensor:
    return F.fold(x, output_sizes, kernel_sizes, strides, paddings, dilations)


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


# fmt: off
class CELU(_Function, of=F.celu, private=True): ...
class ELU(_Function, of=F.elu, private=True): ...
class GELU(_Function, of=F.gelu, private=True): ...
class GLU(_Function, of=F.glu, private=True): ...
class Hardshrink(_Function, of=F.hardshrink, private=True): ...
class Hardsigmoid(_Function, of=F.hardsigmoid, private=True, extra=("slope", "offset")): ...
class Hardswish(_Function, of=F.hardswish, private=True): ...
class Hardtanh(_Function, of=F.hardtanh, private=True): ...
class LeakyReLU(_Function, of=F.leaky_relu, private=True): ...
class LogSigmoid(_Function, of=F.log_sigmoid, private=True): ...
class LogSoftmax(_Function, of=F.log_softmax, private=True, extra=("dtype",)): ...
class Mish(_Function, of=F.mish, private=True): ...
class ReLU(_Function, of=F.relu, private=True): ...
class ReLU6(_Function, of=F.relu6, private=True): ...
class SELU(_Function, of=F.selu, private=True): ...
class Sigmoid(_Function, of=F.sigmoid): ...
class Silu(_Function, of=F.silu, private=True): ...
class Softmax(_Function, of=F.softmax, private=True, extra=("dtype",)): ...
class Softplus(_Function, of=F.softplus, private=True): ...
class Softshrink(_Function, of=F.softshrink, private=True): ...
class Softsign(_Function, of=F.softsign, private=True): ...
class Swish(_Function, of=F.swish, private=True): ...
class Tanh(_Function, of=F.tanh, private=True): ...
class Tanhshrink(_Function, of=F.tanhshrink, private=True): ...
class ThresholdedReLU(_Function, of=F.thresholded_relu, private=True): ...
class Dropout(_Function, of=F.dropout): ...
class Dropout2D(_Function, of=F.dropout2d): ...
class Dropout3D(_Function, of=F.dropout3d): ...
class Upsample(_Function, of=F.interpolate): ...
class Unfold(_Function, of=_unfold): ...
class Fold(_Function, of=_fold): ...
class PixelShuffle(_Function, of=F.pixel_shuffle, private=True): ...
class PixelUnshuffle(_Function, of=F.pixel_unshuffle, private=True): ...
class ChannelShuffle(_Function, of=F.channel_shuffle, private=True): ...
class MaxPool1D(_Function, of=F.max_pool1d): ...
class AvgPool1D(_Function, of=F.avg_pool1d): ...
class AdaptiveAvgPool1D(_Function, of=F.adaptive_avg_pool1d): ...
class AdaptiveMaxPool1D(_Function, of=F.adaptive_max_pool1d): ...
class Pad1D(_Pad, of=_padded, private=True, data_format="NCL"): ...
class MaxPool2D(_Pool, of=F.max_pool2d): ...
class AvgPool2D(_AvgPool, of=F.avg_pool2d): ...
class AdaptiveAvgPool2D(_Function, of=F.adaptive_avg_pool2d, private=True): ...
class AdaptiveMaxPool2D(_Function, of=F.adaptive_max_pool2d, private=True): ...
class Pad2D(_Pad, of=_padded, private=True, data_format="NCHW"): ...
class MaxPool3D(_Pool, of=F.max_pool3d): ...
class AvgPool3D(_AvgPool, of=F.avg_pool3d): ...
class AdaptiveAvgPool3D(_Function, of=F.adaptive_avg_pool3d, private=True): ...
class AdaptiveMaxPool3D(_Function, of=F.adaptive_max_pool3d, private=True): ...
class Pad3D(_Pad, of=_padded, private=True, data_format="NCDHW"): ...
class LocalResponseNorm(_Function, of=F.local_response_norm): ...
class Flatten(_Function, of=flatten, start_axis=1): ...
class Unflatten(_Function, of=unflatten): ...
class CosineSimilarity(_Function, of=F.cosine_similarity, inputs=2, private=True): ...
class PairwiseDistance(_Function, of=F.pairwise_distance, inputs=2): ...
class BCELoss(_Function, of=F.binary_cross_entropy, inputs=2): ...
class BCEWithLogitsLoss(_Function, of=F.binary_cross_entropy_with_logits, inputs=2): ...
class CrossEntropyLoss(_Function, of=F.cross_entropy, inputs=2): ...
class KLDivLoss(_Function, of=F.kl_div, inputs=2): ...
class L1Loss(_Function, of=F.l1_loss, inputs=2): ...
class MSELoss(_Function, of=F.mse_loss, inputs=2): ...
class NLLLoss(_Function, of=F.nll_loss, inputs=2, private=True): ...
class SmoothL1Loss(_Function, of=F.smooth_l1_loss, inputs=2): ...
class SoftMarginLoss(_Function, of=F.soft_margin_loss, inputs=2): ...
class MarginRankingLoss(_Function, of=F.margin_ranking_loss, inputs=3): ...
# fmt: on
