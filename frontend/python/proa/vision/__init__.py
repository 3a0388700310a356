"""What vision models need beyond `proa.nn`."""

from proa import _missing
from proa.vision import ops as ops
from proa.vision import transforms as transforms

_missing.explain_missing_names(__name__)
