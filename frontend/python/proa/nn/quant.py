"""Paddle's layers for quantized weights and for training with quantization. They can be imported,
and raise NotImplementedError when used."""

from proa import _unsupported

__path__: list[str] = []  # It has submodules, though none with a file.

_unsupported.declare(
    __name__,
    "proa has no kernels for weights that are quantized alone",
    "apply_per_channel_scale llm_int8_linear weight_dequantize weight_only_linear weight_quantize",
)
_unsupported.declare(
    __name__,
    "proa does not train with quantization; `proa quantize` makes an int8 model of a trained one",
    "QuantStub Stub format.ConvertibleQuantedLayer format.LinearDequanter format.LinearQuanter "
    "format.LinearQuanterDequanter qat.QuantedConv2D qat.QuantedLinear",
)
