"""Export to ONNX, which Paddle leaves to the package paddle2onnx."""

from proa import _missing, _unsupported

_unsupported.declare(__name__, "save the model with jit.save, and run paddle2onnx on it", "export")

_missing.explain_missing_names(__name__)
