"""Runs a function as a job of its own."""

import contextlib
import os
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from proa import _lazy
from proa.distributed._job import gpus_of, variables

_OPTIONS = frozenset({"backend", "gpus", "ips", "print_config", "start_method", "xpus"})


def _work(
    function: Callable[..., Any], arguments: Sequence[Any], told: dict[str, str], report: Any
) -> None:
    os.environ.update(told)
    try:
        report.send((True, function(*arguments)))
    except Exception:
        report.send((False, traceback.format_exc()))
        raise SystemExit(1) from None


class MultiprocessContext:
    """The processes of a `spawn`. After `join`, each of `return_queues` has one's result."""

    def __init__(self, process: Any, report: Any) -> None:
        self.processes, self._report = [process], report
        self.return_queues = [_lazy.load("queue").SimpleQueue()]
        self._failure = ""

    def join(self, timeout: float | None = None) -> bool:
        """Whether they have ended. Raises RuntimeError if one failed."""
        (process,) = self.processes
        # A large report fills the pipe, so that the process cannot end until it has been read.
        waited = [process.sentinel] if self._report.closed else [process.sentinel, self._report]
        if not _lazy.load("multiprocessing.connection").wait(waited, timeout):
            return False
        if not self._report.closed:
            with self._report, contextlib.suppress(EOFError):
                if self._report.poll():
                    self._note(*self._report.recv())
        process.join(timeout)
        if process.exitcode:
            raise RuntimeError(f"process 0 ended with status {process.exitcode}\n{self._failure}")
        return process.exitcode is not None

    def _note(self, has_returned: bool, result: Any) -> None:
        if has_returned:
            self.return_queues[0].put(result)
        else:
            self._failure = result


def spawn(
    func: Callable[..., Any],
    args: Sequence[Any] = (),
    nprocs: int = -1,
    join: bool = True,
    daemon: bool = False,
    **options: Any,
) -> MultiprocessContext:
    """Calls `func(*args)` in a new process, with the variables that the launcher sets."""
    if unknown := sorted(options.keys() - _OPTIONS):
        raise ValueError(f"spawn has no option {', '.join(unknown)}")
    if nprocs == 0 or nprocs < -1:
        raise ValueError(f"spawn: nprocs must be positive or -1, but is {nprocs}")
    hosts, gpus = options.get("ips") or "127.0.0.1", gpus_of(options.get("gpus"))
    told = variables(hosts.split(","), max(nprocs, 0) or len(gpus) or 1, gpus)
    context = _lazy.load("multiprocessing").get_context(options.get("start_method") or "spawn")
    receiver, sender = context.Pipe(duplex=False)
    with sender:
        process = context.Process(target=_work, args=(func, args, told, sender), daemon=daemon)
        process.start()
    job = MultiprocessContext(process, receiver)
    if join:
        job.join()
    return job
