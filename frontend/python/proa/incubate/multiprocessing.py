"""Python's `multiprocessing`. A tensor that is sent arrives as a copy, where Paddle shares it."""

from multiprocessing import *  # noqa: F403

from proa import _missing

_missing.explain_missing_names(__name__)
