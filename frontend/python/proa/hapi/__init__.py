"""The high-level API: `Model`, its callbacks, and measures of a network's size."""

from proa import _lazy, _missing
from proa._summary import summary as summary
from proa.hapi import callbacks as callbacks
from proa.hapi import hub as hub
from proa.hapi import progressbar as progressbar
from proa.hapi import static_flops as static_flops
from proa.hapi.dynamic_flops import flops as flops
from proa.hapi.model import Model as Model

_lazy.forward("proa.hapi.model_summary", "proa._summary")
_missing.explain_missing_names(__name__)
