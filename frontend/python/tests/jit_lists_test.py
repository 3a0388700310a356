"""Containers that change on a path that a tensor decides. Eager mode is the oracle."""

import numpy as np
import pytest

import proa as paddle
from proa.static import InputSpec


def stacks(x, count):
    rows, row = [x], x
    for _ in range(count):
        row = row * x
        rows.append(row)
    return paddle.stack(rows, axis=-1)


def joins_pieces_of_other_sizes(x, count):
    wide, tall = [], ()
    for i in range(count):
        wide.append(x[:, : i + 1] * i)
        tall += (x[: i + 1],)
    return paddle.concat(wide, axis=1).sum(0), paddle.concat(tall)


def filters(x, count):
    kept = []
    for i, row in enumerate(x):
        if row.sum() > 0 and i < count:
            kept.append(row)
    return paddle.add_n(kept) * len(kept) if kept else x[0]


def reads_and_pops(x, count):
    stack = [x, x + 1]
    while len(stack) < count + 2:
        stack.append(stack[-1] * 0.5 + stack[0])
    last = stack.pop()
    stack[count - 1] = last * 2
    stack.insert(1, x)
    stack[2] += x
    total = stack.pop(0)
    for i, (a, b) in enumerate(zip(reversed(stack), stack[1:], strict=False)):
        total = total + a * b * i
    return total


def nests(x, count):
    rows = []
    for i in range(count):
        row = []
        for j in range(i + 1):
            row += [x * j]
        rows.append(paddle.stack(row).sum(0))
    return paddle.concat(rows, -1)


class Tally:
    def __init__(self):
        self.total, self.seen = 0, []


def changes_a_dict_and_an_object(x, count):
    cache, tally = {"x": x, "steps": []}, Tally()
    for i in range(count):
        cache["x"] = cache["x"] * 2
        cache["steps"].append(i)
        tally.total = tally.total + cache["x"]
        tally.seen.append(tally.total)
    return paddle.stack(tally.seen) + cache["steps"][-1]


def indexes_by_a_tensor(x, count):
    return [x, x * 2, x * 3, x * 4][count]


def splits_again(x, count):
    pieces = [x[: i + 1] for i in range(count)]
    sizes = [piece.shape[0] for piece in pieces]
    assert pieces[0].shape == [1, x.shape[1]]
    return (paddle.concat(pieces) * 2).split(sizes)[-1]


def starts_from_none(x, count):
    outputs, cache = None, {"keys": None}
    for i in range(count):
        outputs = x if i == 0 else paddle.concat([outputs, x * i])
        cache["keys"] = x if cache["keys"] is None else cache["keys"] * x
    return outputs, cache["keys"]


def takes_extremes(x, count):
    width = min(x.shape[1], max(int(count), 2))
    return x[:, :width] if any([x.sum() > 0, count > 2]) else x


def expands_by_a_slice(x, count):
    rows, counts = [], paddle.arange(1, 5)
    for i in range(count):
        rows.append(x[i : i + 1].expand([counts[i : i + 1], x.shape[1]]))
    return paddle.concat(rows)


FUNCTIONS = [
    splits_again,
    starts_from_none,
    takes_extremes,
    expands_by_a_slice,
    stacks,
    joins_pieces_of_other_sizes,
    filters,
    reads_and_pops,
    nests,
    changes_a_dict_and_an_object,
    indexes_by_a_tensor,
]


def listed(result):
    return list(result) if isinstance(result, (list, tuple)) else [result]


def with_gradient(function, array, count):
    x = paddle.to_tensor(array, stop_gradient=False)
    outputs = listed(function(x, paddle.to_tensor(count)))
    sum(y.square().sum() for y in outputs).backward()
    return [y.numpy() for y in (*outputs, x.grad)]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_values_gradients_and_saved_models(function, tmp_path):
    specs = [InputSpec([None, None]), InputSpec([], "int64")]
    converted = paddle.jit.to_static(function, specs, full_graph=True)
    paddle.jit.save(converted, tmp_path / "model")
    loaded = paddle.jit.load(tmp_path / "model")
    for shape, count in [((3, 4), 3), ((4, 2), 1)]:
        array = np.random.default_rng(count).normal(size=shape).astype("float32")
        expected = with_gradient(function, array, count)
        for each in (converted, loaded):
            for found, wanted in zip(with_gradient(each, array, count), expected, strict=True):
                np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-5)
    assert converted.get_traced_count() == 1


def test_a_list_is_returned_with_the_length_of_each_run(tmp_path):
    @paddle.jit.to_static(full_graph=True)
    def prefixes(x, count):
        pieces, sizes = [], []
        for i in range(count):
            pieces.append(x[:i])
            sizes.append(i)
        return pieces, sizes

    for count in (3, 0):
        pieces, sizes = prefixes(paddle.arange(4), paddle.to_tensor(count))
        assert [piece.tolist() for piece in pieces] == [list(range(i)) for i in range(count)]
        assert sizes == list(range(count))
    with pytest.raises(RuntimeError, match="stack it first"):
        paddle.jit.save(prefixes, tmp_path / "model")


def test_a_list_in_an_attribute_of_the_layer(tmp_path):
    class Net(paddle.nn.Layer):
        def forward(self, x):
            self.rows = []
            for row in x:
                self.rows.append(row.sum())
            return paddle.stack(self.rows)

    paddle.jit.save(Net(), tmp_path / "model", [InputSpec([None, 2])])
    assert paddle.jit.load(tmp_path / "model")(paddle.ones([3, 2])).tolist() == [2, 2, 2]


def unpacks(values):
    first, *_ = values
    return first


def matches(values):
    match values:
        case [_]:
            return 1
    return 2


@pytest.mark.parametrize(
    "use",
    [
        unpacks,
        matches,
        lambda v: 0 in v,
        lambda v: (lambda *a: len(a))(*v),
        sorted,
        max,
        sum,
        lambda v: {1 for _ in v},
        lambda v: v[::-1],
        lambda v: v.reverse(),
    ],
)
def test_what_would_miscount_the_members_is_refused(use):
    @paddle.jit.to_static(full_graph=True)
    def function(count):
        values = []
        for i in range(count):
            values.append(i)
        return use(values)

    with pytest.raises(RuntimeError, match="only a run knows"):
        function(paddle.to_tensor(2))


def test_errors_are_those_of_eager_mode():
    with pytest.raises(IndexError):
        paddle.jit.to_static(indexes_by_a_tensor, full_graph=True)(
            paddle.ones([2]), paddle.to_tensor(-5)
        )


def test_elements_in_a_whole_graph():
    @paddle.jit.to_static(full_graph=True)
    def fold(x):
        if x.sum().numpy() < 0:
            x = -x
        return x * x[0].item(), x.tolist()

    product, numbers = fold(paddle.to_tensor([1.0, -4.0]))
    assert (product.tolist(), numbers) == ([1, -4], [-1, 4])


def test_an_export_may_keep_what_it_never_reads_and_squeeze_an_unknown_dim(tmp_path):
    class Net(paddle.nn.Layer):
        def __init__(self, reads):
            super().__init__()
            self.last, self.reads = None, reads

        def forward(self, x):
            total = 0
            for i in range(len(x)):
                self.last = x[i : i + 1].squeeze(0)
                total = total + self.last * self.last.ndim
            return self.last if self.reads else total

    paddle.jit.save(net := Net(False), tmp_path / "model", [InputSpec([None, 2])])
    assert net.last is None
    assert paddle.jit.load(tmp_path / "model")(paddle.ones([3, 2])).tolist() == [3, 3]
    with pytest.raises(RuntimeError, match="attribute last is read"):
        paddle.jit.save(Net(True), tmp_path / "model", [InputSpec([None, 2])])


def test_a_member_that_is_written_later_is_refused():
    @paddle.jit.to_static(full_graph=True)
    def function(x, count):
        rows, total = [], x * 1
        for _ in range(count):
            rows.append(total)
            total.add_(x)
        return paddle.stack(rows)

    with pytest.raises(RuntimeError, match="written in place while it is in a list"):
        function(paddle.ones([2]), paddle.to_tensor(2))


def test_a_saved_loop_that_runs_no_round_does_not_stop_later_ones(tmp_path):
    def function(x, count):
        for _ in range(count):
            last = x
        for _ in range(count + 2):
            x = x * 2
        return x, last

    paddle.jit.save(function, tmp_path / "model", [InputSpec([1]), InputSpec([], "int64")])
    assert paddle.jit.load(tmp_path / "model")(paddle.ones([1]), paddle.to_tensor(0))[0] == 4


def test_a_saved_loop_has_a_condition_of_its_own(tmp_path):
    def function(x):
        again = first = x.sum() < 10
        while again:
            x = x * 2
            again = x.sum() < 10
        return x, first

    paddle.jit.save(function, tmp_path / "model", [InputSpec([1])])
    ops = paddle.jit.load(tmp_path / "model").program().global_block().ops
    (loop,) = (op for op in ops if op.name() == "pd_op.while")
    assert loop.cond().has_one_use()  # Paddle overwrites it.


def test_a_branch_that_only_raises_is_an_assert(tmp_path):
    def function(x, y):
        if x.shape != y.shape:
            message = f"{x.shape} is not {y.shape}"
            raise KeyError(message)
        return x + y

    converted = paddle.jit.to_static(function, [InputSpec([None])] * 2, full_graph=True)
    paddle.jit.save(converted, tmp_path / "model")
    for each in (converted, paddle.jit.load(tmp_path / "model")):
        assert each(paddle.ones([2]), paddle.ones([2])).tolist() == [2, 2]
    with pytest.raises(KeyError, match="is not"):
        converted(paddle.ones([2]), paddle.ones([1]))
