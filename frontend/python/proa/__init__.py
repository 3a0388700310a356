"""A tensor compiler and runtime that speaks PaddlePaddle."""

from proa import inference

__all__ = ["inference"]
__version__ = inference.get_version()
