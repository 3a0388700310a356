"""Pipes whose closing tells that a process has gone.

A fork copies every descriptor, and a pipe stays open while any copy does. So the ends made here are
closed in each forked child, other than the one child that they are meant for.
"""

import fcntl
import multiprocessing
import os
import signal
import socket
import threading
import weakref
from multiprocessing.connection import Connection

# Each end, with the thread whose forks keep it, if any does.
_heirs: weakref.WeakKeyDictionary[Connection, int | None] = weakref.WeakKeyDictionary()
# Held across a fork, so that a child finds each open end in `_heirs`.
_lock = threading.RLock()


def pipe_to_child(duplex: bool) -> tuple[Connection, Connection]:
    """The end for this thread's next fork, which reads, and the end for this process."""
    with _lock:
        theirs, ours = multiprocessing.Pipe(duplex)
        _heirs[theirs], _heirs[ours] = threading.get_ident(), None
    return theirs, ours


def close(*ends: Connection) -> None:
    with _lock:
        for end in ends:
            end.close()


def hang_up(end: Connection) -> None:
    """Closes a duplex end, even if another thread is waiting on it, which would keep it open."""
    with _lock:
        if not end.closed:
            with socket.fromfd(end.fileno(), socket.AF_UNIX, socket.SOCK_STREAM) as same:
                same.shutdown(socket.SHUT_RDWR)
            end.close()


def die_when_closed(lifeline: Connection) -> None:
    """Has the kernel kill this process as soon as the other end closes.

    A watching thread could not act while the dataset holds the GIL, and PR_SET_PDEATHSIG would also
    fire when only the thread that forked has ended.
    """
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    if lifeline.poll():  # It has closed already.
        os.kill(os.getpid(), signal.SIGKILL)


def _close_in_child() -> None:
    for end, heir in list(_heirs.items()):
        _heirs[end] = None
        if heir != threading.get_ident():
            end.close()
    _lock.release()


os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_close_in_child
)
