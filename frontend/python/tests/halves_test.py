"""float16 and bfloat16: results and gradients are those of float32, rounded, in every mode."""

import numpy as np
import pytest

import proa
import proa.nn.functional as F
from proa import nn, optimizer

pytestmark = pytest.mark.parametrize("half", ["float16", "bfloat16"])

# Multiples of 1/32, which both types hold exactly.
A, B = (np.random.default_rng(0).integers(-96, 96, (2, 2, 4, 6, 6)) / 32).astype("float32")
ROWS = proa.to_tensor([1, 0, 1, 1])


def made(array, kind):
    x = proa.to_tensor(np.asarray(array, "float32")).astype(kind)
    x.stop_gradient = False
    return x


def numbers(x):
    return x.astype("float32").numpy()


def written_in_place(a, b):
    return a.clone().multiply_(b)


# Each rounds once, and so does its gradient, which reads no rounded result.
ONE_ROUNDING = {
    "add": lambda a, b: a + b[0, 0],
    "multiply": lambda a, b: a * b,
    "in place": written_in_place,
    "number": lambda a, b: a * 0.1,
    "gelu": lambda a, b: F.gelu(a),
    "matmul": lambda a, b: a @ b.mT,
    "conv2d": lambda a, b: F.conv2d(a, b[:, :, :3, :3], padding=1),
    "pool": lambda a, b: F.avg_pool2d(a, 3),
    "resize": lambda a, b: F.interpolate(a, size=[7, 9], mode="bilinear"),
    "sum": lambda a, b: a.sum([1, 2], dtype=a.dtype),
    "mean": lambda a, b: a.mean(),
    "max": lambda a, b: a.max(1),
    "cumsum": lambda a, b: a.cumsum(),
    "logsumexp": lambda a, b: proa.logsumexp(a, 2),
    "std": lambda a, b: a.std(1),
    "norm": lambda a, b: proa.linalg.vector_norm(a, 3, 1),
    "topk": lambda a, b: a.topk(2)[0],
    "masked_select": lambda a, b: proa.masked_select(a, b > 0),
    "gather": lambda a, b: proa.gather(a, ROWS),
    "index_add": lambda a, b: proa.index_add(a, ROWS, 1, b),
    "add_n": lambda a, b: proa.add_n([a, b, b[::-1].detach()]),
    "layer_norm": lambda a, b: F.layer_norm(a, 6, b[0, 0, 0], b[0, 0, 1]),
    "group_norm": lambda a, b: F.group_norm(a, 2, weight=b[0, :, 0, 0]),
    "cross_entropy": lambda a, b: F.cross_entropy(a[0, :, 0], ROWS, ignore_index=0),
    "mse_loss": F.mse_loss,
    "attention": lambda a, b: F.scaled_dot_product_attention(a, b, b.detach(), is_causal=True),
}


def with_gradients(function, kind):
    a, b = made(A, kind), made(B, kind)
    y = function(a, b)
    seed = made(np.resize(B, y.shape), kind).detach()
    grads = proa.grad(y, [a, b], seed, allow_unused=True)
    return [y, *(proa.zeros_like(a) if grad is None else grad for grad in grads)]


def check_rounded(got, wide, half):
    assert got.dtype == getattr(proa, half)
    np.testing.assert_array_equal(numbers(got), numbers(wide.astype(half)))


@pytest.mark.parametrize("name", ONE_ROUNDING)
def test_values_and_gradients_are_rounded_once(half, name):
    function = ONE_ROUNDING[name]
    wanted = with_gradients(function, "float32")
    for got, wide in zip(with_gradients(function, half), wanted, strict=True):
        check_rounded(got, wide, half)
    # A program's float32 sums may be in another order, and so round to a neighbour.
    traced = proa.jit.to_static(lambda a, b: function(a, b), full_graph=True)
    for got, wide in zip(with_gradients(traced, half), wanted, strict=True):
        assert got.dtype == getattr(proa, half)
        np.testing.assert_allclose(numbers(got), wide.numpy(), proa.finfo(got.dtype).eps, 1e-5)


def test_second_derivatives(half):
    x = made([1, 2, -3], half)
    (slope,) = proa.grad((x**3).sum(), x, create_graph=True)
    (curvature,) = proa.grad(slope.sum(), x)
    assert (curvature.dtype, curvature.tolist()) == (x.dtype, [6, 12, -18])


@pytest.mark.parametrize(
    "function",
    [
        proa.mean,
        proa.std,
        proa.nanmean,
        proa.logsumexp,
        lambda x: x[:8] / 100000,
        lambda x: F.normalize(x[:64], axis=0),
        lambda x: F.layer_norm(x, x.shape),
        lambda x: F.cosine_similarity(x, x.detach().abs(), axis=0),
        lambda x: F.cross_entropy(x.reshape([-1, 2]), proa.ones([2**16], "int64"), ignore_index=0),
    ],
)
def test_inner_values_do_not_overflow(half, function):
    values = np.resize(A, 2**17) * 256
    x, wide = made(values, half), made(values, "float32")
    got, wanted = function(x), function(wide)
    step = proa.finfo(x.dtype).eps
    np.testing.assert_allclose(numbers(got), wanted.numpy(), step)
    (slope,), (wide_slope,) = proa.grad(got, x), proa.grad(wanted, wide)
    np.testing.assert_allclose(numbers(slope), wide_slope.numpy(), step, 2**-24)


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.BatchNorm2D(4),
        lambda: nn.LayerNorm(6),
        lambda: nn.GroupNorm(2, 4),
        lambda: nn.InstanceNorm2D(4),
    ],
)
@pytest.mark.parametrize("convert", [lambda layer: layer, proa.jit.to_static])
def test_norms_take_float32_weights(half, make, convert):
    layer, wide = convert(make()), convert(make())
    y, wanted = layer(made(A, half)), wide(made(A, "float32"))
    check_rounded(y, wanted, half)
    y.backward(made(B, half))
    wanted.backward(made(B, "float32"))
    for mine, theirs in zip(layer.parameters(), wide.parameters(), strict=True):
        np.testing.assert_array_equal(mine.numpy(), theirs.numpy())
        if not mine.stop_gradient:
            np.testing.assert_allclose(mine.grad.numpy(), theirs.grad.numpy(), 1e-5)


def test_promotion_is_paddles(half):
    x = proa.ones([2], half)
    results = x + proa.ones([]), x[0] + proa.ones([]), x * proa.ones([2]), x * 2.5, x + 1j, x < 1
    names = [half, "float32", "float32", half, "complex64", "bool"]
    assert [each.dtype.name for each in results] == names
    assert proa.fft.rfft(x).tolist() == [2, 0]


def test_what_float32_lacks_is_reported_for_the_half(half):
    with pytest.raises((NotImplementedError, ValueError), match=half):
        proa.bitwise_not(proa.ones([2], half))
    with pytest.raises(ValueError, match=half):
        proa.as_complex(proa.ones([2], half))


@pytest.mark.parametrize(
    "draw",
    [lambda x: proa.randn([64], x.dtype), lambda x: F.dropout(x, 0.3), proa.bernoulli],
)
def test_random_ops_draw_what_they_do_in_float32(half, draw):
    proa.seed(5)
    wanted = draw(proa.full([64], 0.5))
    proa.seed(5)
    check_rounded(draw(proa.full([64], 0.5, half)), wanted, half)


def take_steps(weight, rule, count):
    for _ in range(count):
        (weight * made(B, weight.dtype).detach() * 128).sum().backward()
        rule.step()
        rule.clear_grad()


@pytest.mark.parametrize("name", ["SGD", "Momentum", "Adam", "AdamW", "Lamb"])
def test_master_weights_follow_float32_training_across_a_checkpoint(half, name, tmp_path):
    def rule_for(x):
        clip = nn.ClipGradByValue(256)
        return getattr(optimizer, name)(1e-4, parameters=[x], grad_clip=clip, multi_precision=True)

    weight, wide = made(A, half), made(A, "float32")
    take_steps(wide, rule_for(wide), 6)
    first, second = rule_for(weight), rule_for(weight)
    take_steps(weight, first, 3)
    proa.save(first.state_dict(), str(tmp_path / "state"))
    second.set_state_dict(proa.load(str(tmp_path / "state")))
    take_steps(weight, second, 3)
    check_rounded(weight, wide, half)
    np.testing.assert_array_equal(second.state_dict()["master_weights"][weight.name], wide)


@pytest.mark.parametrize("name", ["SGD", "Adam", "Adamax", "RMSProp", "Adagrad", "Adadelta"])
def test_a_step_with_no_master_is_rounded(half, name):
    weight, wide = made(A, half), made(A, "float32")
    for x in weight, wide:
        take_steps(x, getattr(optimizer, name)(0.1, parameters=[x], weight_decay=0.1), 1)
    check_rounded(weight, wide, half)


def test_a_write_to_a_parameter_overrides_its_master(half):
    weight = made(A, half)
    rule = optimizer.SGD(2**-7, [weight], multi_precision=True)
    take_steps(weight, rule, 1)
    weight.set_value(proa.full_like(weight, 8))
    take_steps(weight, rule, 1)
    check_rounded(weight, proa.to_tensor(8 - B), half)


def test_clipping_by_a_norm_past_the_range_of_float16(half):
    grad = made([3 * 2**14, 4 * 2**13, 0], half)
    ((_, clipped),) = nn.ClipGradByGlobalNorm(1)([(grad, grad)])
    ((_, wanted),) = nn.ClipGradByGlobalNorm(1)([(grad, grad.astype("float32"))])
    check_rounded(clipped, wanted, half)


def test_a_program_trains(half):
    proa.enable_static()
    try:
        with proa.static.program_guard(proa.static.Program(), proa.static.Program()):
            weight = proa.create_parameter(
                [2], half, default_initializer=nn.initializer.Constant(1)
            )
            loss = (weight * proa.static.data("x", [2]).astype(half)).sum()
            optimizer.SGD(2**-13, multi_precision=True).minimize(loss)
            executor = proa.static.Executor()
            executor.run(proa.static.default_startup_program())
            feed, fetched = {"x": np.ones(2, "float32")}, [loss.astype("float32")]
            losses = [executor.run(feed=feed, fetch_list=fetched)[0] for _ in range(129)]
    finally:
        proa.disable_static()
    assert (losses[0], losses[-1]) == (2, 2 - 2**-5)


def test_a_saved_model_runs_as_the_float32_one(half, tmp_path):
    proa.seed(0)
    net = nn.Sequential(nn.Conv2D(4, 8, 3), nn.BatchNorm2D(8), nn.ReLU(), nn.Linear(4, 3))
    net.eval()
    net.to(dtype=half)
    proa.jit.save(net, str(tmp_path / "net"), [proa.static.InputSpec([None, 4, 6, 6], half)])
    config = proa.inference.Config(str(tmp_path / "net.json"), str(tmp_path / "net.pdiparams"))
    predictor = proa.inference.create_predictor(config)
    predictor.get_input_handle(predictor.get_input_names()[0]).copy_from_cpu(made(A, half).numpy())
    predictor.run()
    got = proa.to_tensor(predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu())
    net.to(dtype="float32")
    wanted = net(proa.to_tensor(A)).numpy()
    assert got.dtype == getattr(proa, half)
    np.testing.assert_allclose(numbers(got), wanted, proa.finfo(got.dtype).eps, 1e-5)
