"""Where downloaded datasets are kept. The datasets themselves are in `proa.vision.datasets`."""

from proa import _missing
from proa.dataset import common as common

_missing.explain_missing_names(__name__)
