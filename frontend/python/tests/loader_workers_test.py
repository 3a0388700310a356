"""The life of a DataLoader's workers."""

import copy
import itertools
import multiprocessing
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time

import numpy as np
import pytest

import proa
from proa import io
from proa.io import _pool


class Made(io.Dataset):
    def __init__(self, make, size=6):
        self.make, self.size = make, size

    def __len__(self):
        return self.size

    def __getitem__(self, i):
        return self.make(i)


class Streamed(io.IterableDataset):
    def __init__(self, start):
        self.start = start

    def __iter__(self):
        return self.start()


class Looping(io.IterableDataset):
    """Its own iterator, which begins again when it is asked for one, or asked after its end."""

    def __init__(self, size):
        self.size = size

    def __iter__(self):
        self.given = 0
        return self

    def __next__(self):
        self.given = (self.given + 1) % (self.size + 1)
        if not self.given:
            raise StopIteration
        return self.given


def loader_of(dataset, **options):
    return io.DataLoader(dataset, **{"num_workers": 2, "batch_size": None, **options})


def workers():
    return multiprocessing.active_children()


def program(text):
    return [sys.executable, "-c", "from proa import io\n" + textwrap.dedent(text)]


@pytest.fixture(autouse=True)
def none_is_left():
    yield
    assert not workers()


@pytest.mark.parametrize(("count", "persistent"), [(0, False), (1, False), (1, True)])
@pytest.mark.parametrize(
    ("size", "options", "wanted"),
    [
        (3, {"batch_size": 2}, [[1, 2], [3]]),
        (4, {"batch_size": 2}, [[1, 2], [3, 4]]),
        (3, {"batch_size": 2, "drop_last": True}, [[1, 2]]),
        (2, {}, [1, 2]),
        (0, {"batch_size": 2}, []),
    ],
)
def test_a_stream_is_read_once_to_its_end(count, persistent, size, options, wanted):
    loader = loader_of(Looping(size), num_workers=count, persistent_workers=persistent, **options)
    for _ in range(2):
        assert [np.array(batch).tolist() for batch in itertools.islice(loader, 9)] == wanted


def test_a_sampler_is_read_once_to_its_end():
    sampler = io.BatchSampler(sampler=Looping(3), batch_size=2)
    loader = io.DataLoader(Made(int), batch_sampler=sampler, num_workers=2)
    assert [batch.tolist() for batch in itertools.islice(loader, 9)] == [[1, 2], [3]]


@pytest.mark.parametrize("taken", [1, None])
def test_workers_end_by_themselves_and_close_their_files(tmp_path, taken):
    def start():
        with open(tmp_path / str(io.get_worker_info().id), "w") as log:
            log.write("opened")
            yield from (np.zeros(100_000) for _ in range(9))  # Each fills the pipe.

    batches = iter(loader_of(Streamed(start)))
    next(batches)
    processes = workers()
    list(itertools.islice(batches, taken))
    del batches
    assert [process.exitcode for process in processes] == [0, 0]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["opened"] * 2


@pytest.mark.parametrize(("handler", "status"), [(None, 143), (signal.SIG_IGN, -9)])
def test_a_stuck_worker_is_interrupted_or_else_killed(monkeypatch, handler, status):
    monkeypatch.setattr(_pool, "_FINISHING_TIME", 0)
    monkeypatch.setattr(_pool, "_UNWINDING_TIME", 0 if handler else 60)
    batches = iter(
        loader_of(
            Made(lambda i: time.sleep(999 * i)),
            num_workers=1,
            worker_init_fn=lambda _: handler and signal.signal(signal.SIGTERM, handler),
        )
    )
    next(batches)
    (process,) = workers()
    del batches
    assert process.exitcode == status


def test_a_timeout_is_an_error():
    with pytest.raises(TimeoutError, match="worker 0 gave no batch"):
        list(loader_of(Made(lambda i: time.sleep(999), 1), timeout=0.05))


@pytest.mark.parametrize("ending", ["pass", "1 / 0", "os.kill(os.getpid(), 9)"])
def test_what_a_worker_prints_is_kept(ending):
    text = f"""
        import os
        class Noisy:
            def __len__(self): return 3
            def __getitem__(self, i):
                print("sample", i)
                if i == 2: {ending}
                return i
        print("before")
        loader = io.DataLoader(Noisy(), num_workers=1, persistent_workers=True)
        list(loader)
    """
    env = {**os.environ, "PYTHONUNBUFFERED": ""}
    ran = subprocess.run(program(text), capture_output=True, text=True, env=env, check=False)
    assert ran.stdout == "before\nsample 0\nsample 1\nsample 2\n"
    assert (ran.returncode == 0) == (ran.stderr == "") == (ending == "pass")


def test_workers_die_with_a_parent_that_is_killed():
    text = """
        import os, time
        class Busy:
            def __len__(self): return 9
            def __getitem__(self, i):
                return i if i < 2 else sum(range(10**11))  # That keeps the GIL.
        batches = iter(io.DataLoader(Busy(), num_workers=2))
        next(batches), next(batches)
        os.kill(os.getpid(), 9)
    """
    # The output ends only when the workers, which share it, have gone.
    ran = subprocess.run(program(text), stdout=subprocess.PIPE, timeout=120, check=False)
    assert ran.returncode == -9


def test_workers_outlive_the_thread_that_started_them():
    loader = loader_of(Made(lambda i: os.getpid()), persistent_workers=True)
    found = []
    thread = threading.Thread(target=lambda: found.extend(loader))
    thread.start()
    thread.join()
    assert list(loader) == found


def test_a_dead_worker_is_noticed_though_its_own_child_lives(tmp_path):
    def die(i):
        if (child := os.fork()) == 0:
            time.sleep(999)
        (tmp_path / "child").write_text(str(child))
        os._exit(5)

    with pytest.raises(RuntimeError, match="died with status 5"):
        list(loader_of(Made(die, 1), num_workers=1))
    os.kill(int((tmp_path / "child").read_text()), signal.SIGKILL)


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (lambda i: lambda: i, {}, "pickle|local object"),
        (lambda i: next(iter([])), {}, "StopIteration"),
        (int, {"worker_init_fn": lambda _: {}["key"]}, "KeyError"),
    ],
)
def test_a_failure_is_not_taken_for_the_end(make, options, message):
    with pytest.raises(RuntimeError, match=message):
        list(loader_of(Made(make), **options))


def test_long_requests_and_large_batches_do_not_wait_for_each_other():
    loader = io.DataLoader(Made(float, 300_000), batch_size=100_000, num_workers=1)
    assert [batch[0].item() for batch in loader] == [0, 100_000, 200_000]


def test_persistent_workers_keep_their_state_and_are_set_up_once(tmp_path):
    calls = itertools.count()

    def note(number):
        with open(tmp_path / "started", "a") as file:
            file.write(str(number))

    dataset = Made(lambda i: next(calls), 2)
    loader = loader_of(dataset, num_workers=3, persistent_workers=True, worker_init_fn=note)
    assert [list(loader) for _ in range(3)] == [[0, 0], [1, 1], [2, 2]]
    assert list(copy.copy(loader)) == [0, 0]
    del loader
    assert sorted((tmp_path / "started").read_text()) == list("001122")


@pytest.mark.parametrize("persistent", [False, True])
@pytest.mark.parametrize(
    ("dataset", "wanted"),
    [(Made(int), [0, 1, 2, 3, 4, 5]), (Streamed(lambda: iter(range(3))), [0, 0, 1, 1, 2, 2])],
)
def test_passes_do_not_disturb_each_other(persistent, dataset, wanted):
    loader = loader_of(dataset, persistent_workers=persistent)
    assert next(iter(loader)) == wanted[0]
    paused = iter(loader)
    assert next(paused) == wanted[0]
    assert list(zip(loader, loader, strict=True)) == list(zip(wanted, wanted, strict=True))
    assert len(workers()) == 2
    assert list(paused) == wanted[1:]


@pytest.mark.parametrize("persistent", [False, True])
def test_each_pass_has_other_random_numbers_which_a_seed_decides(persistent):
    def passes():
        np.random.seed(7)
        dataset = Made(lambda i: [i, np.random.rand(), proa.rand([]).item()], 12)
        loader = loader_of(dataset, batch_size=1, shuffle=True, persistent_workers=persistent)
        return [[[field.item() for field in batch] for batch in loader] for _ in range(2)]

    found = np.array(passes())
    first, second = found[..., 0].tolist()
    assert first != second and sorted(first) == sorted(second) == list(range(12))
    assert np.unique(found[..., 1:]).size == 48
    assert passes() == found.tolist()


def test_a_persistent_loader_reports_a_dead_worker_and_then_starts_others():
    loader = loader_of(Made(int), persistent_workers=True)
    list(loader)
    for process in workers():
        os.kill(process.pid, signal.SIGINT)
    assert list(loader) == list(range(6))
    workers()[0].kill()
    with pytest.raises(RuntimeError, match="died with status -9"):
        list(loader)
    assert list(loader) == list(range(6))


def test_a_forked_child_does_not_share_persistent_workers():
    loader = loader_of(Made(lambda i: os.getppid(), 1), persistent_workers=True)
    assert list(loader) == [os.getpid()]
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(list(loader) != [os.getpid()])
    )
    child.start()
    child.join()
    assert (child.exitcode, list(loader)) == (0, [os.getpid()])


def test_a_forked_child_that_exits_leaves_the_workers_alone():
    text = """
        import os, sys
        loader = io.DataLoader(range(2), batch_size=None, num_workers=1, persistent_workers=True)
        list(loader)
        if os.fork() == 0:
            sys.exit()
        os.wait()
        print(list(loader))
    """
    env = {**os.environ, "PYTHONWARNINGS": "ignore"}
    ran = subprocess.run(program(text), capture_output=True, text=True, env=env, check=False)
    assert (ran.stdout, ran.stderr) == ("[0, 1]\n", "")


def test_a_worker_computes_at_once_while_its_parent_builds_a_program():
    proa.enable_static()
    try:
        assert list(loader_of(Made(lambda i: (proa.ones([]) * i).item(), 2))) == [0, 1]
    finally:
        proa.disable_static()
