"""Where Paddle has the headers and libraries that extensions are built against."""

from proa import _missing, _unsupported

_unsupported.declare(__name__, "C++ code depends on proa through Bazel", "get_include get_lib")

_missing.explain_missing_names(__name__)
