"""Code that can run on many processes finds that it runs on one."""

import types

import numpy as np
import pytest

import proa
import proa.distributed as dist
from proa.distributed import fleet


def test_the_world_is_one_process():
    dist.init_parallel_env()
    dist.barrier()
    env = proa.distributed.ParallelEnv()
    assert (dist.get_rank(), dist.get_world_size()) == (env.rank, env.nranks) == (0, 1)


@pytest.mark.parametrize(
    "name",
    ["ParallelEnv", "barrier", "get_rank", "get_world_size", "init_parallel_env", "new_group"],
)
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


def test_reductions_leave_a_tensor_and_its_gradient_alone():
    x = proa.to_tensor([1.0, 2.0], stop_gradient=False)
    y = x.exp()
    for op in dist.ReduceOp:
        assert dist.all_reduce(y, op, dist.new_group([0]), sync_op=False).wait()
    dist.broadcast(y, 0)
    y.sum().backward()
    assert x.grad.tolist() == y.tolist()


@pytest.mark.parametrize("api", [dist, dist.stream])
def test_what_is_received_is_a_copy(api):
    x = proa.arange(4.0).reshape([2, 2])
    gathered, swapped, filled = [], [], [proa.zeros([2, 2])]
    targets = [proa.zeros([2, 2]) for _ in range(3)] + [proa.zeros([1, 2, 2])]
    api.all_gather(gathered, x)
    api.alltoall(swapped, [x])
    api.gather(x, filled)
    api.scatter(targets[0], [x])
    api.reduce_scatter(targets[1], [x])
    api.alltoall_single(targets[2], x, [2], [2])
    api.all_gather(targets[3], x)
    x.zero_()
    assert [y.flatten().tolist() for y in gathered + swapped + filled + targets] == [
        [0, 1, 2, 3]
    ] * 7


def test_objects_arrive_as_copies():
    sent, gathered, scattered = {"a": [1]}, [], [None]
    dist.all_gather_object(gathered, sent)
    dist.scatter_object_list(scattered, [sent])
    sent["a"].append(2)
    assert gathered == scattered == [{"a": [1]}]


def test_what_no_world_of_one_could_do_is_an_error():
    x = proa.ones([2])
    for call in (
        lambda: dist.broadcast(x, 1),
        lambda: dist.new_group([0, 1]),
        lambda: dist.scatter(x, [x, x]),
        lambda: dist.scatter(x, [proa.ones([3])]),
        lambda: dist.all_reduce(x, 9),
    ):
        with pytest.raises(ValueError):
            call()
    with pytest.raises(NotImplementedError, match="several processes"):
        dist.send(x, 1)


def test_fleet_trains_the_model_as_it_is():
    strategy = fleet.DistributedStrategy()
    strategy.hybrid_configs = {"dp_degree": 1, "pp_configs": {"delay_scale_loss": True}}
    assert strategy.hybrid_configs["mp_degree"] == 1
    assert strategy.hybrid_configs["pp_configs"].delay_scale_loss
    fleet.init(is_collective=True, strategy=strategy)
    groups, layer = fleet.get_hybrid_communicate_group(), proa.nn.ReLU()
    assert (groups.get_stage_id(), groups.get_model_parallel_world_size()) == (0, 1)
    assert fleet.distributed_model(layer) is layer
    strategy.hybrid_configs = {"mp_degree": 2}
    with pytest.raises(NotImplementedError, match="mp_degree is 2"):
        fleet.init(strategy=strategy)
    with pytest.raises(TypeError, match="no setting"):
        strategy.recomptue = True


def test_a_topology_counts_along_its_last_axis_first():
    grid = fleet.CommunicateTopology(["data", "model"], [2, 3])
    assert grid.get_comm_list("data") == [[0, 3], [1, 4], [2, 5]]
    assert (grid.get_rank(data=1, model=1), grid.get_axis_list("model", 2)) == (4, [2, 5])
    with pytest.raises(NotImplementedError, match="6 processes"):
        fleet.HybridCommunicateGroup(grid)


def test_parallel_layers_of_degree_one():
    proa.seed(0)
    layers = fleet.meta_parallel
    embed, up = layers.VocabParallelEmbedding(5, 3), layers.ColumnParallelLinear(3, 4)
    down, ids = layers.RowParallelLinear(4, 5), np.array([1, 4])
    assert up.bias is None
    loss = layers.ParallelCrossEntropy()(down(up(embed(proa.to_tensor(ids)))), proa.to_tensor(ids))
    logits = embed.weight.numpy()[ids] @ up.weight.numpy() @ down.weight.numpy()
    expected = np.log(np.exp(logits).sum(1)) - logits[[0, 1], ids]
    np.testing.assert_allclose(loss, expected[:, None], rtol=1e-5)
    part = dist.collective._c_lookup_table(proa.ones([2, 1]), proa.arange(5), start_index=2)
    assert part.flatten().tolist() == [0, 0, 1, 1, 0]
    specs = [proa.static.InputSpec([None, 1]), proa.static.InputSpec([None], "int64")]
    look_up = proa.jit.to_static(lambda x, i: dist.collective._c_lookup_table(x, i, 2), specs)
    assert look_up(proa.ones([2, 1]), proa.arange(5)).tolist() == part.tolist()


def test_a_timer_adds_up_its_runs(monkeypatch):
    timing, clock = fleet.utils.timer_helper, iter([1.0, 3.0, 10.0, 14.0, 15.0])
    monkeypatch.setattr(timing, "_now", lambda: next(clock))
    with pytest.raises(AssertionError, match="no timers"):
        timing.get_timers()
    timer = timing.Timers()("step")
    timer.start()
    timer.stop()
    timer.start()
    assert (timer.elapsed(), timer.elapsed()) == (6, 1)
