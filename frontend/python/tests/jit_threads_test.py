"""to_static beside other threads, and under signals."""

import gc
import signal
import sys
import threading

import pytest

import proa
from proa import nn
from proa.jit import to_static

pytestmark = pytest.mark.filterwarnings("error")


def number(value):
    return proa.to_tensor([float(value)])


@pytest.mark.parametrize("stop_gradient", [True, False])
def test_a_signal_handlers_error_is_not_taken_for_the_programs(stop_gradient):
    def give_up(*arguments):
        raise TimeoutError

    @to_static
    def spin(x):
        while x > 0:
            x = x * 1.0
        return x

    previous = signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    try:
        with pytest.raises(TimeoutError):
            spin(proa.to_tensor([1.0], stop_gradient=stop_gradient))
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_threads_get_their_own_traces_and_lose_no_effect():
    log, found = [], {}

    @to_static(full_graph=True)
    def function(x, shift):
        log.append(shift)
        return x + shift

    def work(shifts):
        found.update((shift, function(number(0), shift).item()) for shift in shifts)

    threads = [threading.Thread(target=work, args=(range(i, 40, 4),)) for i in range(4)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert found == {shift: shift for shift in range(40)} and sorted(log) == list(range(40))


def test_threads_do_not_lose_each_others_counts():
    class Counter(nn.Layer):
        def forward(self, x):
            self.total = self.total + x
            return x.exp()

    net, x = to_static(Counter(), full_graph=True), proa.ones([1 << 16])
    net.total = proa.zeros([1 << 16])
    threads = [threading.Thread(target=lambda: [net(x) for _ in range(25)]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert net.total.min().item() == 100


def test_another_threads_write_during_a_trace_is_neither_undone_nor_repeated():
    @proa.jit.not_to_static
    def meanwhile():
        if waiting:
            waiting.pop().start()
            other.join()

    class Net(nn.Layer):
        def forward(self, x):
            y = x * self.factor
            meanwhile()
            return y

    net = to_static(Net(), full_graph=True)
    net.factor, net.status = 1, "idle"
    other = threading.Thread(target=vars(net).update, kwargs={"status": "busy", "factor": 2})
    waiting = [other]
    net(number(1))
    assert (net.status, net(number(1)).item()) == ("busy", 2)
    net.factor, net.status = 1, "idle"
    assert (net(number(1)).item(), net.status) == (1, "idle")


def test_ctrl_c_waits_until_a_trace_has_been_undone(monkeypatch):
    class Net(nn.Layer):
        def forward(self, x):
            self.latest = x * 2
            return x

    def enable_and_interrupt():
        signal.raise_signal(signal.SIGINT)
        enable()

    net, enable = to_static(Net()), gc.enable
    monkeypatch.setattr(gc, "enable", enable_and_interrupt)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            net(number(1))
    finally:
        signal.signal(signal.SIGINT, previous)
    assert gc.isenabled() and proa.in_dynamic_mode() and not hasattr(net, "latest")
