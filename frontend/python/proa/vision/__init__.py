"""What vision models need beyond `proa.nn`."""

# ruff: noqa: F403

from proa import _missing
from proa.vision import datasets as datasets
from proa.vision import models as models
from proa.vision import ops as ops
from proa.vision import transforms as transforms
from proa.vision.datasets import *
from proa.vision.image import *
from proa.vision.models import *
from proa.vision.transforms import *

_missing.explain_missing_names(__name__)
