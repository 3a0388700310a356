"""An optimizer's state stays with its parameters, through copies, casts and state dicts."""

import copy
import io
import pickle

import numpy as np
import pytest

import proa
from proa import nn, optimizer
from proa.optimizer import lr
from proa.utils import unique_name

X = np.random.default_rng(0).normal(size=(5, 2)).astype("float32")
STATEFUL = {
    "momentum": optimizer.Momentum,
    "adam": optimizer.Adam,
    "amsgrad": lambda *given, **named: optimizer.Adam(*given, amsgrad=True, **named),
    "adamw": optimizer.AdamW,
    "lamb": optimizer.Lamb,
    "rmsprop": optimizer.RMSProp,
}
each_kind = pytest.mark.parametrize("kind", STATEFUL.values(), ids=STATEFUL)
each_copy = pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))], ids=["deep", "pickle"]
)


def network(spare=0, width=2):
    """Three layers, with the names that a new process would give after `spare` others."""
    with unique_name.guard():
        for _ in range(spare):
            nn.Linear(1, 1)
        proa.seed(1)
        return nn.Sequential(nn.Linear(2, width), nn.Linear(width, 2), nn.Linear(2, 2))


def weights(net):
    return [parameter.tolist() for parameter in net.parameters()]


def train(net, chosen, steps=2):
    for _ in range(steps):
        (net(proa.to_tensor(X, net[0].weight.dtype)) - 1).square().mean().backward()
        chosen.step()
        chosen.clear_grad()
        if isinstance(chosen._learning_rate, lr.LRScheduler):
            chosen._learning_rate.step()
    return weights(net)


def trained(kind=optimizer.Adam, rate=0.1, net=None):
    net = network() if net is None else net
    chosen = kind(rate, parameters=net.parameters())
    train(net, chosen)
    return net, chosen


def snapshot(chosen):
    return {key: np.asarray(value).tolist() for key, value in chosen.state_dict().items()}


def resumed(net, state, kind=optimizer.Adam, twin=None):
    twin = network() if twin is None else twin
    twin.set_state_dict(net.state_dict())
    chosen = kind(0.1, parameters=twin.parameters())
    chosen.set_state_dict(state)
    return twin, chosen


@each_copy
@each_kind
def test_a_copy_goes_on_alike_and_alone(kind, duplicate):
    net = network()
    groups = [
        {"params": net[0].parameters(), "learning_rate": 0.5},
        {"params": net[1:].parameters()},
    ]
    schedule = lr.LinearWarmup(lr.StepDecay(0.1, 1, 0.5), 3, 0.01, 0.1)
    net.optimizer = kind(schedule, parameters=groups, grad_clip=nn.ClipGradByGlobalNorm(0.5))
    train(net, net.optimizer)
    twin = duplicate(net)
    assert train(twin, twin.optimizer, 3) == train(net, net.optimizer, 3)


@each_copy
def test_a_copy_keeps_state_that_is_loaded_and_not_yet_used(duplicate):
    net, chosen = trained()
    assert train(*duplicate(resumed(net, chosen.state_dict()))) == train(net, chosen)


@each_copy
def test_a_copy_moves_a_layer_whose_gradient_is_zeros(duplicate):
    net, chosen = trained()
    twin, copied = duplicate((net, chosen))
    train(net[:2], chosen)
    train(twin[:2], copied)
    assert weights(twin) == weights(net)


def test_a_deep_copy_decays_the_same_parameters():
    net = network()
    ratios = {layer.weight.name: 0.5 for layer in net}
    for chosen in (
        optimizer.AdamW(
            0.1,
            parameters=net.parameters(),
            weight_decay=1.0,
            apply_decay_param_fun=lambda name: name in ratios,
            lr_ratio=lambda p: ratios.get(p.name, 1.0),
        ),
        optimizer.Lamb(
            0.1,
            1.0,
            parameters=net.parameters(),
            exclude_from_weight_decay_fn=lambda p: p is net[0].weight,
        ),
    ):
        assert train(*copy.deepcopy(copy.deepcopy((net, chosen)))) == train(net, chosen)


@each_kind
def test_state_is_cast_with_its_layer(kind):
    expected = train(*trained(kind))
    net, chosen = trained(kind)
    net.to(dtype="float64")
    for found, wanted in zip(train(net, chosen), expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-4)


@each_kind
def test_new_data_keeps_the_state_unless_it_has_another_shape(kind):
    net, chosen = trained(kind)
    net[0].weight.data = net[0].weight.detach().clone()
    assert train(net, chosen) == train(*trained(kind))
    chosen.clear_grad(False)
    net[0].weight.data = proa.ones([2, 1])
    net[0].weight.sum().backward()
    with pytest.raises(ValueError, match="shape"):
        chosen.step()
    assert net[0].weight.tolist() == [[1], [1]]


def test_parameters_that_share_a_name_keep_their_own_state():
    def namesakes():
        layer = network()[0]
        return nn.Sequential(*(pickle.loads(pickle.dumps(layer)) for _ in range(3)))

    net, chosen = trained(net=namesakes())
    state = chosen.state_dict()
    assert len(state) == 4 * 6
    with pytest.raises(ValueError, match="for 3 parameters named linear_0"):
        optimizer.Adam(parameters=net[0].parameters()).set_state_dict(state)
    with pytest.raises(ValueError, match="for one of the parameters named linear_0"):
        chosen.set_state_dict(trained()[1].state_dict())
    assert train(*resumed(net, state, twin=namesakes())) == train(net, chosen)


def state_of(kind=optimizer.Adam, net=None, without="?"):
    state = trained(kind, lr.StepDecay(1e-3, 1), net)[1].state_dict()
    return {key: value for key, value in state.items() if without not in key}


@pytest.mark.parametrize("steps", [0, 1])
@pytest.mark.parametrize(
    ("kind", "state", "message"),
    [
        ("adam", lambda: state_of(net=network(spare=1)), "other parameters, such as linear_3"),
        ("adam", lambda: state_of(net=network(spare=9)), "other parameters, such as linear_9"),
        ("adam", lambda: state_of(net=network(width=1)), r"shape \[2, 1\], and not \[2, 2\]"),
        ("adam", lambda: state_of(without="2.b_0_moment2"), "lacks the moment2 of linear_2.b_0"),
        ("adam", lambda: state_of(without="LR_Scheduler"), "lacks LR_Scheduler"),
        ("adam", lambda: state_of(optimizer.Momentum), "another kind of optimizer's"),
        ("adam", lambda: network().state_dict(), "Adam has nothing like 0.weight"),
        ("amsgrad", state_of, "lacks the moment2_max"),
        ("momentum", state_of, "another kind of optimizer's"),
        ("rmsprop", lambda: state_of(optimizer.Momentum), "another kind of optimizer's"),
        ("sgd", state_of, "another kind of optimizer's"),
    ],
)
def test_anothers_state_is_refused_and_changes_nothing(kind, state, message, steps):
    net = network()
    chosen = STATEFUL.get(kind, optimizer.SGD)(lr.StepDecay(0.1, 1), parameters=net.parameters())
    train(net, chosen, steps)
    before = snapshot(chosen)
    with pytest.raises(ValueError, match=message):
        chosen.set_state_dict(state())
    assert snapshot(chosen) == before


def test_a_parameter_whose_state_is_lost_stops_the_step():
    state = state_of(without="linear_1")
    with pytest.raises(ValueError, match="lacks linear_1"):
        trained()[1].set_state_dict(state)
    net, chosen = resumed(network(), state)
    with pytest.raises(ValueError, match="lacks linear_1"):
        train(net, chosen)
    assert weights(net) == weights(network())


def test_frozen_and_unused_layers_need_no_state():
    def start():
        net = network()
        net[0].weight.trainable = False
        return net

    net = start()
    chosen = optimizer.Adam(0.1, parameters=net.parameters())
    train(nn.Sequential(net[0], net[2]), chosen)
    results = []
    for each, its in (resumed(net, chosen.state_dict(), twin=start()), (net, chosen)):
        each[0].weight.trainable = True
        train(nn.Sequential(each[0], each[2]), its)
        results.append(train(each, its))
    assert results[0] == results[1]


def test_state_may_be_of_more_parameters_which_may_join_later():
    net, chosen = trained()
    twin = network()
    twin.set_state_dict(net.state_dict())
    second = optimizer.Adam(0.1, parameters=[{"params": twin[0].parameters()}])
    second.set_state_dict(chosen.state_dict())
    second._add_param_group({"params": twin[1:].parameters()})
    assert train(twin, second) == train(net, chosen)


def test_keys_are_named_and_numbered_as_in_paddle():
    def named(*given, **settings):
        return optimizer.Momentum(*given, name="mine", **settings)

    net, chosen = trained(named)
    assert "linear_0.w_0_mine_velocity_0" in chosen.state_dict()
    second = {f"{key[:-1]}1": value for key, value in chosen.state_dict().items()}
    assert train(*resumed(net, second, named)) == train(net, chosen)


def test_a_schedule_refuses_anothers_state_whole():
    schedule = lr.LinearWarmup(lr.StepDecay(1, 1), 2, 0, 1)
    before = schedule.state_dict()
    with pytest.raises(RuntimeError, match="lacks LinearWarmup_LR"):
        schedule.set_state_dict(lr.StepDecay(1, 1, last_epoch=5).state_dict())
    assert schedule.state_dict() == before


@pytest.mark.parametrize("kind", [optimizer.SGD, optimizer.Adam])
def test_a_script_may_note_its_epoch_in_the_state(kind):
    net, chosen = trained(kind, lr.StepDecay(0.1, 1))
    before = snapshot(chosen)
    chosen.set_state_dict(chosen.state_dict() | {"last_epoch": 3, "run": "first"})
    assert snapshot(chosen) == before
    with pytest.raises(ValueError, match="nothing like last_epoch"):
        kind(0.1, parameters=net.parameters()).set_state_dict({"last_epoch": 3})


def test_a_plain_tensors_key_does_not_depend_on_what_is_saved_first():
    def distance(others):
        """From the number of the last name that was generated before, to that of the key."""
        start = int(proa.ones([1]).name.rpartition("_")[2])
        temperature = proa.to_tensor([1.0], stop_gradient=False)
        chosen = optimizer.Momentum(parameters=[temperature])
        proa.save([proa.ones([1]) for _ in range(others)], io.BytesIO())
        temperature.sum().backward()
        chosen.step()
        (key,) = chosen.state_dict()
        return int(key.split("_")[2]) - start

    assert distance(others=2) == distance(others=0)
