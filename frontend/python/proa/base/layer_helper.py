"""Where Paddle defines LayerHelper."""

from proa.nn._layer_helper import LayerHelper

__all__ = ["LayerHelper"]
