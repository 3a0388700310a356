"""Code that can run on many processes finds that it runs on one."""

import types

import pytest

import proa
import proa.distributed as dist


def test_the_world_is_one_process():
    dist.init_parallel_env()
    dist.barrier()
    env = proa.distributed.ParallelEnv()
    assert (dist.get_rank(), dist.get_world_size()) == (env.rank, env.nranks) == (0, 1)


@pytest.mark.parametrize("name", dist.__all__)
def test_a_launch_on_several_is_refused(name, monkeypatch):
    monkeypatch.setenv("PADDLE_TRAINERS_NUM", "4")
    with pytest.raises(NotImplementedError, match="PADDLE_TRAINERS_NUM is 4"):
        getattr(dist, name)()


def test_nothing_else_takes_one_of_several_for_the_only_one(monkeypatch):
    monkeypatch.setenv("PADDLE_TRAINERS_NUM", "2")
    with pytest.raises(NotImplementedError, match="one process"):
        proa.DataParallel(proa.nn.ReLU())
    with pytest.raises(NotImplementedError, match="one process"):
        proa.io.DistributedBatchSampler(range(4), 2)
    assert list(proa.io.DistributedBatchSampler(range(4), 2, num_replicas=2, rank=1)) == [[2, 3]]


def test_a_group_of_several_is_refused():
    assert dist.get_rank(types.SimpleNamespace(nranks=1)) == 0
    with pytest.raises(NotImplementedError, match="one process"):
        dist.get_world_size(types.SimpleNamespace(nranks=2))
