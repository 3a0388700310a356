"""What jit.save makes of a function's state, arguments and results."""

import contextlib

import numpy as np
import pytest

import proa
from proa import nn
from proa.static import InputSpec

pytestmark = pytest.mark.filterwarnings("error")


def number(value):
    return proa.to_tensor([float(value)])


class Counting(nn.Layer):
    def __init__(self, how):
        super().__init__()
        self.how = how
        self.register_buffer("count", number(0))

    def forward(self, x):
        self.latest = x * 3
        if self.how == "in place":
            self.count.add_(x)
        else:
            self.count = self.count + x
        return x * 2 if self.how == "unread" else self.count * 2


@pytest.mark.parametrize("how", ["in place", "assigned", "unread"])
def test_a_model_whose_outputs_depend_on_earlier_calls_is_not_saved(how, tmp_path):
    net = Counting(how)
    with contextlib.nullcontext() if how == "unread" else pytest.raises(RuntimeError, match="each"):
        proa.jit.save(net, tmp_path / "m", [InputSpec([1])])
    assert (tmp_path / "m.json").exists() == (how == "unread")
    assert net.count.item() == 0 and not hasattr(net, "latest")


def test_a_saved_model_has_paddles_names_and_order(tmp_path):
    def function(feed, pair, last):
        return {"z": feed["b"], "a": [pair[1] * 1, pair[0] * 1], "m": feed["a"] + last}

    specs = [{"b": InputSpec([1]), "a": InputSpec([2])}, [InputSpec([3]), InputSpec([4], name="n")]]
    proa.jit.save(function, tmp_path / "m", [*specs, InputSpec([2])])
    predictor = proa.inference.create_predictor(proa.inference.Config(str(tmp_path)))
    assert predictor.get_input_names() == ["a", "b", "pair_0", "n", "last"]
    outputs = predictor.run([np.ones(size, "float32") for size in (2, 1, 3, 4, 2)])
    assert [len(output) for output in outputs] == [4, 3, 2, 1]
