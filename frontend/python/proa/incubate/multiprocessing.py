"""Python's `multiprocessing`. A tensor that is sent arrives as a copy, where Paddle shares it."""

from multiprocessing import *  # noqa: F403
