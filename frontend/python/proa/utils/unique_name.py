"""Numbered names, such as `linear_0`, as layers and parameters get them."""

from proa import _missing
from proa.framework.unique_name import UniqueNameGenerator, generate, guard, switch

__all__ = ["UniqueNameGenerator", "generate", "guard", "switch"]


_missing.explain_missing_names(__name__)
