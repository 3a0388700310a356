"""Datasets and the DataLoader."""

import multiprocessing
import os

import numpy as np
import pytest

import proa
from proa import io


class Squares(io.Dataset):
    def __init__(self, at_five=lambda: None):
        self.at_five = at_five

    def __len__(self):
        return 7

    def __getitem__(self, i):
        if i == 5:
            self.at_five()
        return {
            "x": (proa.full([300, 300], i) @ proa.eye(300))[0, 0],
            "y": (np.int64(i * i), str(i)),
        }


class Shared(io.IterableDataset):
    def __iter__(self):
        worker = io.get_worker_info()
        return iter(range(worker.id, 7, worker.num_workers))


@pytest.mark.parametrize("workers", [0, 3])
def test_batches_come_in_order(workers):
    Squares()[1]  # The pool has threads before the fork.
    loader = io.DataLoader(Squares(), batch_size=3, num_workers=workers)
    found = [(b["x"].tolist(), b["y"][0].tolist(), b["y"][1]) for b in loader]
    assert len(loader) == len(found) == 3
    assert found[1:] == [([3, 4, 5], [9, 16, 25], ["3", "4", "5"]), ([6], [36], ["6"])]


def test_a_pass_has_a_length_and_ends_its_workers_when_it_is_dropped():
    sampler = io.BatchSampler(Squares(), batch_size=2)
    loader = io.DataLoader(Squares(), batch_sampler=sampler, num_workers=1)
    batches = loader()
    assert (len(batches), next(batches)["x"].tolist(), loader.batch_size) == (4, [0, 1], None)
    del batches
    assert not multiprocessing.active_children()


def test_workers_share_a_stream():
    loader = io.DataLoader(Shared(), batch_size=2, num_workers=2)
    assert [batch.tolist() for batch in loader] == [[0, 2], [1, 3], [4, 6], [5]]


@pytest.mark.parametrize(
    ("fault", "message"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: os._exit(3), "status 3")]
)
def test_a_workers_failure_is_reported_and_none_is_left(fault, message):
    with pytest.raises(RuntimeError, match=message):
        list(io.DataLoader(Squares(fault), num_workers=2))
    assert not multiprocessing.active_children()


def test_shuffling_and_splitting_lose_nothing():
    parts = io.random_split(io.TensorDataset([proa.arange(50)]), [0.7, 0.3])
    loader = io.DataLoader(io.ConcatDataset(parts), batch_size=8, shuffle=True)
    first, second = ([i for (batch,) in loader for i in batch.tolist()] for _ in range(2))
    assert [len(part) for part in parts] == [35, 15]
    assert first != second and sorted(first) == sorted(second) == list(range(50))


def test_a_matrix_of_weights_draws_for_each_row():
    sampler = io.WeightedRandomSampler([[0, 2, 0], [0, 0, 5]], 2)
    assert (len(sampler), list(sampler)) == (4, [1, 1, 2, 2])


@pytest.mark.parametrize(
    "make",
    [
        lambda: io.BatchSampler(),
        lambda: io.BatchSampler(io.IterableDataset()),
        lambda: io.ConcatDataset([]),
        lambda: io.DataLoader([1], num_workers=-1),
        lambda: list(io.WeightedRandomSampler([1, 0], 2, replacement=False)),
    ],
)
def test_what_paddle_asserts_is_both_kinds_of_error(make):
    with pytest.raises(AssertionError) as raised:
        make()
    assert isinstance(raised.value, ValueError)


def test_the_parts_are_where_paddle_files_them():
    from proa.io.dataloader.collate import default_convert_fn
    from proa.io.dataloader.dataloader_iter import _DataLoaderIterBase
    from proa.io.reader import DataLoader

    batches = iter(DataLoader([1, 2, 3], batch_size=2))
    assert isinstance(batches, _DataLoaderIterBase)
    assert (batches._batch_sampler.batch_size, batches._dataset) == (2, [1, 2, 3])
    assert default_convert_fn(({"a": (1, "b")},)) == [{"a": [1, "b"]}]
