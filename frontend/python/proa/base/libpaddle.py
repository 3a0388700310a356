"""The other name of `core`."""

from proa.base.core import *  # noqa: F403
