"""Programs, scopes and the Executor."""

import numpy as np
import pytest

import proa
from proa import static

X = np.arange(6, dtype="float32").reshape(3, 2)


@pytest.fixture(autouse=True)
def main():
    proa.enable_static()
    with (
        static.program_guard(static.Program(), static.Program()),
        static.scope_guard(static.Scope()),
    ):
        yield static.default_main_program()
    proa.disable_static()


def run(fetches, **feed):
    return [each.tolist() for each in static.Executor().run(feed=feed, fetch_list=fetches)]


def test_shapes_keep_what_is_known():
    halves = proa.split(static.data("x", [None, 4, 5]), 2)
    assert [half.shape for half in halves] == [[-1, 4, 5]] * 2


def test_a_wrong_feed_is_named():
    y = static.data("x", [None, 3]) * 2
    with pytest.raises(ValueError, match=r"x must be float32\[-1, 3\]"):
        run([y], x=X)
    with pytest.raises(ValueError, match="'x', which is not fed"):
        run([y])


def test_a_value_belongs_to_its_program():
    x = static.data("x", [1])
    with (
        static.program_guard(static.Program()),
        pytest.raises(RuntimeError, match="another program"),
    ):
        proa.exp(x)


def test_gradients_go_through_branches_and_loops():
    x = static.data("x", [], "float32")
    x.stop_gradient = False
    _, power = static.nn.while_loop(
        lambda i, y: i < 3, lambda i, y: (i + 1, y * x), [proa.zeros([], "int64"), proa.ones([])]
    )
    y = static.nn.cond(x > 0, lambda: power, lambda: x * 5)
    fetches = [y, *static.gradients(y, x)]
    assert run(fetches, x=2.0) == [8, 12]
    assert run(fetches, x=-1.0) == [-5, 5]


def test_a_gradient_inside_a_branch_or_a_loop_goes_through_the_ops_before_it():
    x = static.data("x", [], "float32")
    x.stop_gradient = False
    square = x * x

    def slope(factor):
        return static.gradients(square * factor, x)[0]

    chosen = static.nn.cond(x > 0, lambda: slope(2.0), lambda: slope(-1.0))
    (total,) = static.nn.while_loop(lambda y: y < 20, lambda y: y + slope(1.0).abs(), [x * 0])
    assert run([chosen, total], x=3.0) == [12, 24]
    assert run([chosen, total], x=-4.0) == [8, 24]


def test_a_loop_needs_a_tensor_for_its_condition():
    with pytest.raises(TypeError, match="must give a tensor"):
        static.nn.while_loop(lambda n: True, lambda n: n + 1, [proa.zeros([])])


def test_an_assert_of_a_converted_function_is_checked_by_each_run():
    @proa.jit.to_static
    def root(x):
        assert x > 0
        return x.sqrt()

    y = root(static.data("x", [], "float32"))
    assert run([y], x=4.0) == [2]
    with pytest.raises(ValueError, match="assert"):
        run([y], x=-4.0)


def test_full_like_decomposes_under_unknown_dims(main):
    y = proa.full_like(static.data("x", [None, None]), 7)
    (y,) = proa.decomposition.decompose(main, [y])
    assert "pd_op.full_like" not in [op.name() for op in main.global_block().ops]
    assert run([y], x=X) == [[[7, 7]] * 3]


def test_each_scope_has_its_own_variables():
    count = static.create_global_var([1], 0, "float32")
    proa.increment(count)
    for runs in (3, 1):
        with static.scope_guard(static.Scope()):
            static.Executor().run(static.default_startup_program())
            assert [run([count]) for _ in range(runs)][-1] == [[runs]]


def test_a_clone_for_test_neither_drops_nor_updates(main):
    x = static.data("x", [None, 2])
    y = proa.nn.Dropout()(proa.nn.BatchNorm1D(2)(x))
    proa.optimizer.SGD(1.0).minimize((y * x).sum())
    executor, test = static.Executor(), main.clone(for_test=True)
    executor.run(static.default_startup_program())
    for _ in range(2):
        np.testing.assert_allclose(executor.run(test, {"x": X}, [y])[0], X, rtol=1e-4)


def test_append_backward_keeps_the_places_of_a_list():
    x, unused = (proa.static.data(name, [2]) for name in ("x", "unused"))
    x.stop_gradient = unused.stop_gradient = False
    (_, none), (_, grad) = proa.static.append_backward((x * 3).sum(), [unused, x])
    assert none is None
    feed = {"x": np.ones(2, "float32")}
    assert proa.static.Executor().run(feed=feed, fetch_list=[grad])[0].tolist() == [3, 3]


def test_a_loaded_program_has_fetches_of_its_own(tmp_path):
    x, executor = proa.static.data("x", [2]), proa.static.Executor()
    proa.static.save_inference_model(str(tmp_path / "twice"), [x], [x + x], executor)
    program, _, _ = proa.static.load_inference_model(str(tmp_path / "twice"), executor)
    assert executor.run(program, {"x": np.ones(2, "float32")})[0].tolist() == [2, 2]
