"""Changes to pictures, for preparing and augmenting training data."""

# ruff: noqa: F403

from proa import _lazy, _missing
from proa.vision.transforms import functional as functional
from proa.vision.transforms import transforms as transforms
from proa.vision.transforms.functional import *
from proa.vision.transforms.transforms import *

__all__ = []
__all__ += functional.__all__
__all__ += transforms.__all__

# Paddle has a module of these functions for each kind of picture.
for _kind in ("cv2", "pil", "tensor"):
    _lazy.forward(f"{__name__}.functional_{_kind}", functional.__name__)
_missing.explain_missing_names(__name__)
