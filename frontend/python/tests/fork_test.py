"""Forking while other threads are busy. A child that inherits a held lock waits for ever."""

import contextlib
import itertools
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import proa
from proa import io

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@contextlib.contextmanager
def meanwhile(work):
    done = threading.Event()

    def repeat():
        for step in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            work(step)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def status_of_child(check):
    if (child := os.fork()) == 0:
        try:
            signal.alarm(60)
            os._exit(0 if check() else 1)
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1]


def test_a_child_never_sees_half_of_an_op():
    x = proa.zeros([1 << 21])
    with meanwhile(lambda step: x.scale_(1.0, 1.0)):
        for _ in range(20):
            assert status_of_child(lambda: x.min() == x.max()) == 0


def test_a_child_can_allocate_and_convolve():
    def convolve(step):
        pictures = proa.ones([1 + step % 23, 3, 48, 48])
        return proa.nn.functional.conv2d(pictures, proa.ones([8, 3, 3, 3])).mean() == 27

    with meanwhile(convolve), meanwhile(convolve):
        for _ in range(20):
            assert status_of_child(lambda: convolve(3)) == 0


def test_a_child_can_use_what_another_thread_was_loading():
    script = """
import os, signal, sys, threading, time, proa
threading.Thread(target=lambda: proa.nn).start()
while "proa.nn" not in sys.modules:
    time.sleep(0)
if os.fork() == 0:
    signal.alarm(60)
    os._exit(0 if proa.nn.ReLU() else 1)
sys.exit(os.wait()[1] != 0)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


class Noise(io.Dataset):
    def __len__(self):
        return 1

    def __getitem__(self, i):
        print("drawing")
        return np.random.rand()


def test_a_worker_can_draw_while_another_thread_does():
    with meanwhile(lambda step: np.random.rand(1 << 20)):
        for _ in range(5):
            assert len(list(io.DataLoader(Noise(), num_workers=1, timeout=60))) == 1


def test_a_worker_can_print_while_another_thread_does(monkeypatch):
    with open(os.devnull, "w") as sink:
        monkeypatch.setattr(sys, "stdout", sink)
        with meanwhile(lambda step: print(step, flush=True)):
            for _ in range(20):
                assert len(list(io.DataLoader(Noise(), num_workers=1, timeout=60))) == 1
