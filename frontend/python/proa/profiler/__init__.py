"""Where the time of a training loop goes: tables, and traces for chrome://tracing or Perfetto."""

from proa import _missing
from proa.profiler import utils as utils
from proa.profiler._events import TracerEventType as TracerEventType
from proa.profiler._tables import SortedKeys, SummaryView
from proa.profiler.profiler import (
    Profiler,
    ProfilerState,
    ProfilerTarget,
    export_chrome_tracing,
    export_protobuf,
    make_scheduler,
)
from proa.profiler.utils import RecordEvent, load_profiler_result

__all__ = [
    "Profiler",
    "ProfilerState",
    "ProfilerTarget",
    "RecordEvent",
    "SortedKeys",
    "SummaryView",
    "export_chrome_tracing",
    "export_protobuf",
    "load_profiler_result",
    "make_scheduler",
]

_missing.explain_missing_names(__name__)
