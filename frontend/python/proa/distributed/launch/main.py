"""Runs a training script with the variables, and the log, that Paddle's launcher gives it."""

import argparse
import contextlib
import os
import select
import signal
import subprocess
import sys
from collections.abc import Iterator
from typing import IO

from proa.distributed._job import FIRST_PORT, gpus_of, variables
from proa.utils import strtobool

_PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# They are about finding other hosts, or about the launcher's own log, which proa does not keep.
_OF_NO_USE = ("master", "legacy", "sort_ip", "enable_gpu_log", "log_level", "job_id", "gloo_port",
              "with_gloo", "elastic_timeout", "auto_cluster_config")  # fmt: skip
_REFUSED = ("servers", "trainers", "server_num", "trainer_num", "auto_parallel_config",
            "auto_tuner_json")  # fmt: skip


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m paddle.distributed.launch", description=__doc__)

    def add(name: str, *aliases: str, default: object = None, **details: object) -> None:
        variable = "POD_IP" if name == "host" else f"PADDLE_{name.upper()}"
        flags = [f"--{each}" for each in (name, *aliases)]
        parser.add_argument(*flags, default=os.environ.get(variable, default), **details)  # type: ignore[arg-type]

    add("nproc_per_node", type=int, help="the number of processes, which must be 1")
    add("devices", "gpus", "npus", "xpus", help="the index of the GPU")
    add("nnodes", default="1", help="the number of hosts, which must be 1")
    add("ips", help="the hosts")
    add("host", default="127.0.0.1", help="this host")
    add("start_port", default=FIRST_PORT, type=int, help="ends the process's name; is not opened")
    add("rank", default=-1, type=int, help="this host's number, which must be 0")
    add("run_mode", default="collective", help="must be collective")
    add("log_dir", default="log", help="where workerlog.0 goes; nowhere if it is empty")
    add("log_overwrite", default=False, type=strtobool, help="whether to start the log afresh")
    add("elastic_level", default=-1, type=int, help="from 1, a script that fails is started again")
    add("max_restart", default=3, type=int, help="how many times it is")
    for name in (*_OF_NO_USE, *_REFUSED):
        parser.add_argument(f"--{name}", help=argparse.SUPPRESS)
    parser.add_argument("training_script")
    parser.add_argument("training_script_args", nargs=argparse.REMAINDER)
    return parser


def _environment(options: argparse.Namespace) -> dict[str, str]:
    if refused := [name for name in _REFUSED if getattr(options, name)]:
        raise NotImplementedError(f"--{refused[0]} is not supported")
    if options.run_mode != "collective":
        raise NotImplementedError(f"--run_mode must be collective, not {options.run_mode}")
    if options.nnodes.partition(":")[0] != "1" or options.rank > 0:
        raise NotImplementedError("this asks for several hosts, but proa runs one process")
    gpus, hosts = gpus_of(options.devices), (options.ips or options.host).split(",")
    told = variables(hosts, options.nproc_per_node or len(gpus) or 1, gpus, options.start_port)
    return {**os.environ, **told, "PADDLE_LOG_DIR": os.path.abspath(options.log_dir)}


def _is_in_foreground() -> bool:
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


@contextlib.contextmanager
def _passing_signals_to(process: subprocess.Popen[bytes]) -> Iterator[list[int]]:
    """Gives the list of those that come."""
    received: list[int] = []

    def pass_on(number: int, frame: object) -> None:
        received.append(number)
        if len(received) >= 3:
            process.kill()
        elif number != signal.SIGINT or not _is_in_foreground():  # Ctrl-C reaches it by itself.
            process.send_signal(number)

    before = {number: signal.signal(number, pass_on) for number in _PASSED_ON}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _output(process: subprocess.Popen[bytes], pipe: IO[bytes]) -> Iterator[bytes]:
    """Ends with the process, even if one that it started keeps the pipe open."""
    while process.poll() is None:
        if select.select([pipe], [], [], 0.2)[0]:
            if not (chunk := os.read(pipe.fileno(), 1 << 16)):
                return
            yield chunk
    if select.select([pipe], [], [], 0)[0]:
        yield os.read(pipe.fileno(), 1 << 20)  # No pipe holds more.


def _run(command: list[str], environment: dict[str, str], log: IO[bytes]) -> tuple[int, bool]:
    """The exit status, as a shell gives it, and whether the launcher was told to stop."""
    sys.stdout.flush()
    # It stays in this process group, so that whatever kills the group leaves no orphan.
    with (
        subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as process,
        _passing_signals_to(process) as received,
    ):
        assert process.stdout is not None
        for chunk in _output(process, process.stdout):
            for file in (log, sys.stdout.buffer):
                # Training outlasts a closed terminal and a full disk.
                with contextlib.suppress(OSError):
                    file.write(chunk)
                    file.flush()
        status = process.wait()
    return (128 - status if status < 0 else status), bool(received)


def launch() -> None:
    """Reads the command line, and exits with the script's status."""
    options = _parser().parse_args()
    script = options.training_script
    command = [sys.executable, "-u", script] if script.endswith(".py") else [script]
    restarts = max(options.max_restart, 0) if options.elastic_level >= 1 else 0
    try:
        environment = _environment(options)
        path = os.devnull
        if options.log_dir:
            os.makedirs(options.log_dir, exist_ok=True)
            path = os.path.join(options.log_dir, "workerlog.0")
        with open(path, "wb" if options.log_overwrite else "ab", buffering=0) as log:
            for _ in range(1 + restarts):
                status, is_stopped = _run(command + options.training_script_args, environment, log)
                if is_stopped or not status:
                    break
    except (NotImplementedError, OSError, ValueError) as error:
        sys.exit(f"launch: {error}")
    sys.exit(status)
