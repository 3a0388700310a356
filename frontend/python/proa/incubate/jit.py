"""Paddle's decorator that runs a function through a predictor."""

from proa import _unsupported


def is_inference_mode(function: object) -> bool:
    """Whether `inference` made it, which in proa it never did."""
    return False


_unsupported.declare(__name__, "use jit.to_static, or a saved model", "inference")
