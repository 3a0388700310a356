"""The Profiler, its schedules, and where its traces go."""

import contextlib
import datetime
import enum
import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from proa import _C
from proa.profiler import _probes, _tables, utils
from proa.profiler._events import Event, TracerEventType
from proa.profiler._result import ProfilerResult
from proa.profiler._tables import SortedKeys, SummaryView
from proa.profiler._timer import Timer


class ProfilerState(enum.Enum):
    """What is done in a step. RECORD_AND_RETURN is the last of those that go in one trace."""

    CLOSED = 0
    READY = 1
    RECORD = 2
    RECORD_AND_RETURN = 3


class ProfilerTarget(enum.Enum):
    """Whose clock is read. proa reads only the CPU's."""

    CPU = 0
    GPU = 1
    XPU = 2
    CUSTOM_DEVICE = 3


_Schedule: TypeAlias = Callable[[int], ProfilerState]
_Handler: TypeAlias = Callable[["Profiler"], object]
_RECORDING = (ProfilerState.RECORD, ProfilerState.RECORD_AND_RETURN)


def make_scheduler(
    *, closed: int, ready: int, record: int, repeat: int = 0, skip_first: int = 0
) -> _Schedule:
    """After `skip_first` steps come cycles of so many steps in each state: `repeat` of them, or
    for ever if that is 0."""
    if min(closed, ready, record - 1, repeat, skip_first) < 0:
        raise AssertionError("make_scheduler: record must be positive, and nothing negative")
    period = closed + ready + record

    def state(step: int) -> ProfilerState:
        cycle, place = divmod(step - skip_first, period)
        if cycle < 0 or 0 < repeat <= cycle or place < closed:
            return ProfilerState.CLOSED
        if place < closed + ready:
            return ProfilerState.READY
        return ProfilerState.RECORD if place < period - 1 else ProfilerState.RECORD_AND_RETURN

    return state


def _schedule(scheduler: _Schedule | Sequence[int] | None) -> _Schedule:
    if scheduler is None:
        return lambda step: ProfilerState.RECORD
    if callable(scheduler):
        return scheduler
    if len(scheduler) != 2 or scheduler[0] >= scheduler[1]:
        raise AssertionError(f"a range of steps must be (first, end), but is {scheduler}")
    first = max(scheduler[0], 0)
    ready = min(first, 1)
    return make_scheduler(closed=first - ready, ready=ready, record=scheduler[1] - first, repeat=1)


def _exporter(folder: str, worker: str | None, format: str) -> _Handler:
    def export(profiler: "Profiler") -> None:
        name = worker or f"host_{os.uname().nodename}pid_{os.getpid()}"
        name += f"_time_{datetime.datetime.now():%Y_%m_%d_%H_%M_%S_%f}.paddle_trace.{format}"
        profiler.export(os.path.join(folder, name), format)

    return export


def export_chrome_tracing(dir_name: str, worker_name: str | None = None) -> _Handler:
    """An `on_trace_ready` that writes each trace to that folder, as JSON in Chrome's format."""
    return _exporter(dir_name, worker_name, "json")


def export_protobuf(dir_name: str, worker_name: str | None = None) -> _Handler:
    """An `on_trace_ready` that writes each trace to that folder, in Paddle's binary format."""
    return _exporter(dir_name, worker_name, "pb")


class Profiler:
    """Times the steps of a loop, and the loaders, layers, ops and RecordEvents in those that
    `scheduler` chooses: a function of the step, a range (first, end), or by default all.

    `on_trace_ready` is called after each stretch of recording, and by default writes a Chrome trace
    to ./profiler_log. With `timer_only` there is only `step_info`. One Profiler records at a time.
    """

    def __init__(
        self,
        *,
        targets: Iterable[ProfilerTarget] | None = None,
        scheduler: _Schedule | Sequence[int] | None = None,
        on_trace_ready: _Handler | None = None,
        record_shapes: bool = False,
        profile_memory: bool = False,
        timer_only: bool = False,
        emit_nvtx: bool = False,
        custom_device_types: Sequence[str] = (),
        with_flops: bool = False,
    ) -> None:
        asked = {
            "record_shapes": record_shapes,
            "profile_memory": profile_memory,
            "emit_nvtx": emit_nvtx,
            "with_flops": with_flops,
            "custom_device_types": custom_device_types,
            **{f"the target {x.name}": x != ProfilerTarget.CPU for x in targets or ()},
        }
        if lacking := [name for name, is_asked in asked.items() if is_asked]:
            message = f"the profiler records only the host's times, and not {', '.join(lacking)}"
            warnings.warn(message, stacklevel=2)
        self.targets, self.timer_only = {ProfilerTarget.CPU}, timer_only
        self.scheduler = _schedule(scheduler)
        self.on_trace_ready = on_trace_ready or export_chrome_tracing("./profiler_log")
        self.step_num, self.current_state = 0, self.scheduler(0)
        self.profiler_result: ProfilerResult | None = None
        self._timer = Timer()
        self._running: contextlib.ExitStack | None = None  # It ends what `start` began.
        self._mark: utils.RecordEvent | None = None  # Of the step, if that is being recorded.

    def __enter__(self) -> "Profiler":
        self.start()
        return self

    def __exit__(self, *exception: Any) -> None:
        self.stop()

    def start(self) -> None:
        """Begins the first step."""
        if self._running is not None or (utils._is_profiler_used and not self.timer_only):
            raise RuntimeError("a Profiler has already been started; stop it first")
        self._running, self._timer = contextlib.ExitStack(), Timer()
        self._running.enter_context(_probes.timing_loaders(self._timer.note_reading))
        if not self.timer_only:
            utils._is_profiler_used = True
            self._running.callback(setattr, utils, "_is_profiler_used", False)
            self._running.enter_context(_probes.marking_phases())
            self._begin_step()

    def step(self, num_samples: int | None = None) -> None:
        """Ends a step, of so many samples, and begins the next."""
        if self._running is None:
            return
        self._timer.step(num_samples)
        if not self.timer_only:
            following = self.scheduler(self.step_num + 1)
            goes_on = self.current_state == ProfilerState.RECORD and following in _RECORDING
            try:
                self._end_step(ends_trace=not goes_on)
            finally:
                self.step_num, self.current_state = self.step_num + 1, following
            if self._running is not None:  # `on_trace_ready` may have stopped it.
                self._begin_step()

    def stop(self) -> None:
        """Ends the last step. After more than ten, it prints their pace."""
        running, self._running = self._running, None
        if running is not None:
            with running:
                self._end_step(ends_trace=True)
            self._timer.print_summary()

    def _begin_step(self) -> None:
        if self.current_state in _RECORDING:
            if utils._recorded is None:
                utils._recorded = []
                _C.start_op_timing()
            self._mark = utils.RecordEvent(
                f"ProfileStep#{self.step_num}", TracerEventType.ProfileStep
            )
            self._mark.begin()

    def _end_step(self, ends_trace: bool) -> None:
        mark, self._mark = self._mark, None
        if mark is None:
            return
        mark.end()
        if ends_trace:
            events, utils._recorded, process = list(utils._recorded or ()), None, os.getpid()
            for name, thread, start, end in _C.stop_op_timing():
                op = name.removeprefix("pd_op.")
                events.append(Event(op, TracerEventType.Operator, start, end, process, thread))
            self.profiler_result = ProfilerResult(events)
            self.on_trace_ready(self)

    def step_info(self, unit: str | None = None) -> str:
        """The mean reader_cost, batch_cost and ips of the steps since it was last called."""
        return self._timer.recent(unit or "samples")

    def export(self, path: str = "", format: str = "json") -> None:
        """Writes the last trace, if there is one: for Chrome ("json"), or as Paddle's "pb"."""
        if self.profiler_result is not None:
            self.profiler_result.save(path, format)

    def summary(
        self,
        sorted_by: SortedKeys = SortedKeys.CPUTotal,
        op_detail: bool = True,
        thread_sep: bool = False,
        time_unit: str = "ms",
        views: SummaryView | Sequence[SummaryView] | None = None,
    ) -> None:
        """Prints tables of the last trace, if there is one. `op_detail` lists the ops inside each
        RecordEvent, and `thread_sep` gives each thread its own tables of ops and of those."""
        chosen = [views] if isinstance(views, SummaryView) else views or list(SummaryView)
        if (result := self.profiler_result) is not None:
            print(_tables.summary(result, sorted_by, op_detail, thread_sep, time_unit, chosen))
