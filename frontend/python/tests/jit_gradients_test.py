"""to_static on the tape: gradients and shared memory are what the same eager ops would leave."""

import copy

import numpy as np
import pytest

import proa
from proa import nn
from proa._C import live_bytes
from proa.jit import to_static
from proa.static import InputSpec

pytestmark = pytest.mark.filterwarnings("error")


class Net(nn.Layer):
    def __init__(self, branches):
        super().__init__()
        self.body, self.head, self.side, self.spare = (nn.Linear(3, 3) for _ in range(4))
        self.branches = branches

    def forward(self, x):
        features = self.body(x * proa.rand([3])).tanh()
        if self.branches and x.sum() > 100:
            features = self.spare(features)
        return self.head(features) + x, features, (self.side(x) * 0).sqrt()


def of_one_output(outputs, x):
    outputs[0].square().sum().backward()


def of_one_by_another(outputs, x):
    return proa.grad(outputs[0].square().sum(), [outputs[1], x])


def past_a_blocked_output(outputs, x):
    return proa.grad(outputs[0].sum(), x, no_grad_vars=outputs[1])


def with_a_hook(outputs, x):
    outputs[1].register_hook(lambda grad: grad * 3)
    outputs[1].retain_grads()
    (outputs[0].sum() + outputs[1].square().sum()).backward()
    return [outputs[1].grad]


def of_the_second_order(outputs, x):
    proa.grad(outputs[0].square().sum(), x, create_graph=True)[0].square().sum().backward()


def one_after_another(outputs, x):
    outputs[0].sum().backward()
    outputs[2].sum().backward()


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("branches", [False, True])
@pytest.mark.parametrize(
    "differentiate",
    [
        of_one_output,
        of_one_by_another,
        past_a_blocked_output,
        with_a_hook,
        of_the_second_order,
        one_after_another,
    ],
)
def test_gradients_are_those_of_eager_mode(differentiate, branches, training):
    eager = Net(branches)
    static = to_static(copy.deepcopy(eager), full_graph=True)
    for step in range(3):  # Later steps are compiled for what the first one used.
        found = []
        for net in (eager, static):
            net.train() if training else net.eval()
            net.clear_gradients(set_to_zero=False)
            proa.seed(step)
            x = proa.randn([2, 3])
            x.stop_gradient = False
            told = differentiate(net(x), x) or []
            found.append([*told, x.grad, *(parameter.grad for parameter in net.parameters())])
        assert [g is None for g in found[1]] == [g is None for g in found[0]]
        for wanted, given in zip(*found, strict=True):
            if wanted is not None:
                np.testing.assert_allclose(given, wanted, rtol=1e-4, atol=1e-5)


def test_a_loaded_model_passes_gradients_in_eval_mode(tmp_path):
    layer = nn.Sequential(nn.Linear(3, 2), nn.Tanh())
    proa.jit.save(layer, tmp_path / "m", [InputSpec([None, 3])])
    x = proa.randn([2, 3])
    x.stop_gradient = False
    loaded = proa.jit.load(tmp_path / "m")
    wanted = proa.grad(layer(x).sum(), x)[0]
    for call in (loaded, to_static(lambda x: loaded(x), full_graph=True)):
        np.testing.assert_allclose(proa.grad(call(x).sum(), x)[0], wanted, rtol=1e-5)


def test_a_later_write_to_an_argument_does_not_spoil_the_gradient_in_eval_mode():
    net, x = to_static(nn.Tanh().eval()), proa.to_tensor([0.0], stop_gradient=False)
    argument = x * 1
    y = net(argument)
    argument.add_(proa.ones([1]))
    assert proa.grad(y, x)[0].item() == 1


def test_one_head_is_trained_after_a_step_on_the_other():
    eager = Net(branches=False)
    static = to_static(copy.deepcopy(eager), full_graph=True)
    for net in (eager, static):
        proa.seed(0)
        optimizer = proa.optimizer.SGD(0.1, [*net.body.parameters(), *net.head.parameters()])
        net.side.forward = lambda x, net=net: net.spare(net.body(x).detach())
        for _ in range(3):
            main, _, side = net(proa.randn([2, 3]))
            main.square().sum().backward()
            optimizer.step()
            optimizer.clear_grad()
            side.backward()
    for wanted, given in zip(eager.parameters(), static.parameters(), strict=True):
        np.testing.assert_allclose(given, wanted, rtol=1e-4, atol=1e-6)
    assert static.spare.weight.grad is not None


def test_results_that_are_kept_do_not_pile_up_copies_of_the_weights():
    net, x = to_static(nn.Linear(256, 256).eval()), proa.ones([256])
    before, kept = live_bytes(), []
    for _ in range(6):
        kept += net(x), net(x)
        with proa.no_grad():
            net.weight.scale_(0.5)
    assert live_bytes() - before < 1.5 * 256 * 256 * 4
    kept[-1].backward()
    with pytest.raises(RuntimeError, match="modified"):
        kept[0].backward()


def test_a_second_backward_pass_needs_retain_graph():
    y = to_static(proa.tanh)(proa.to_tensor([1.0], stop_gradient=False))
    y.backward(retain_graph=True)
    y.backward()
    with pytest.raises(RuntimeError, match="retain_graph"):
        y.backward()


def test_a_function_may_turn_recording_on_and_make_its_argument_a_variable():
    @to_static(full_graph=True)
    def function(x):
        x.stop_gradient = False
        with proa.enable_grad():
            return x * x

    for _ in range(2):
        with proa.no_grad():
            y = function(x := proa.to_tensor([3.0]))
        y.backward()
        assert x.grad.item() == 6


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x,
        lambda x: x.t()[1],
        lambda x: x.detach().flatten(),
        lambda x: x.diagonal(),
        lambda x: x.reshape([proa.shape(x)[0], 1, -1]),
        lambda x: x.unbind()[1],
        lambda x: x.t().contiguous(),
        lambda x: x.contiguous(),
        lambda x: x.t().flatten(),
    ],
)
def test_an_output_shares_the_memory_that_it_would_in_eager_mode(view):
    def function(x):
        doubled = x * 2
        return view(x), view(doubled), doubled[0]

    found = []
    for call in (function, to_static(function, full_graph=True)):
        leaf = proa.to_tensor([[1.0, 2.0], [3.0, 4.0]], stop_gradient=False)
        outputs = call(x := leaf * 1)
        outputs[0].scale_(3.0)
        outputs[1].scale_(5.0)
        (slope,) = proa.grad(x.sum() + outputs[2].sum(), leaf)
        found.append([each.tolist() for each in (x, *outputs, slope)])
    assert found[1] == found[0]


def test_views_of_a_copy_share_that_copy():
    def function(x):
        copied = x.t().contiguous()
        return copied[0], copied[:, 0]

    x = proa.ones([2, 2])
    row, column = to_static(function, full_graph=True)(x)
    row.zero_()
    assert (column.tolist(), x.sum().item()) == ([0, 1], 4)


def test_arguments_that_overlap_run_eagerly_for_that_call_alone():
    def function(a, b):
        return a.scale_(2.0) + b

    static, whole = to_static(function), proa.to_tensor([1.0, 2.0, 3.0])
    with pytest.warns(UserWarning, match="shares memory"):
        assert static(whole[:2], whole[1:]).tolist() == [6, 7]
    assert static(proa.ones([2]), proa.ones([2])).tolist() == [3, 3]
    with pytest.raises(RuntimeError, match=r"jit_gradients_test\.py:\d+: .*shares memory"):
        to_static(function, full_graph=True)(whole[:2], whole[1:])
    assert whole.tolist() == [2, 4, 3]


def test_a_write_to_the_result_of_a_branch_may_reach_an_argument():
    def function(x):
        y = x if x.sum() > 0 else -x
        y.scale_(2.0)

    x = proa.to_tensor([1.0])
    with pytest.warns(UserWarning, match="runs eagerly"):
        to_static(function)(x)
    assert x.item() == 2


def test_a_gradient_inside_goes_through_the_history_of_an_argument():
    x = proa.to_tensor([2.0], stop_gradient=False)
    slope = to_static(lambda u, x: proa.grad(u * x, x)[0])
    assert slope(x.detach() ** 2, x).item() == 4
    with pytest.warns(UserWarning, match="before the call"):
        assert slope(x**2, x).item() == 12


def test_a_gradient_inside_a_loop_goes_through_what_came_before():
    def before(x):
        y, total = x * x, proa.zeros([1])
        while total < 10:
            total = total + proa.grad(y * 2, x, retain_graph=True)[0]
        return total

    def through_rounds(x):
        y, slope = x * 1, proa.zeros([1])
        while y < 10:
            y = y * x
            (slope,) = proa.grad(y, x, retain_graph=True)
        return slope

    x = proa.to_tensor([2.0], stop_gradient=False)
    assert to_static(before, full_graph=True)(x).item() == 16
    with pytest.warns(UserWarning, match="earlier rounds"):
        assert to_static(through_rounds)(x).item() == 32


@pytest.mark.parametrize(
    ("name", "function"),
    [("einsum", lambda x: proa.einsum("ii", x)), ("dot", lambda x: proa.dot(x, x.t()[:1]))],
)
def test_a_composite_op_still_checks_its_shapes_in_training(name, function):
    compiled = to_static(function, [InputSpec([None, None])], full_graph=True)
    x = proa.to_tensor([[3.0]], stop_gradient=False)
    assert proa.grad(compiled(x), x)[0].item() == proa.grad(function(x), x)[0].item()
    with pytest.raises(ValueError, match=f"{name}.*must have shape"):
        compiled(proa.to_tensor(np.ones((3, 1), "float32"), stop_gradient=False))
