"""The insides of Paddle that toolkits reach for."""

import collections
import dataclasses
import enum
import inspect
import os
import subprocess
import sys
import warnings

import numpy as np
import pytest

import proa
from proa import _unsupported, base, nn, utils
from proa.base import core, data_feeder

VarType = core.VarDesc.VarType


def test_an_unsupported_name_imports_and_refuses_every_use():
    from proa.distributed.checkpoint.metadata import Metadata
    from proa.utils.cpp_extension import load

    class Mine(Metadata):
        pass

    assert not isinstance(1, Metadata)
    for use in (load, Metadata, Mine):
        with pytest.raises(NotImplementedError, match=r"(load|Metadata) is not supported: \w"):
            use("x")
        assert _unsupported.is_unsupported(use)
    assert not _unsupported.is_unsupported(proa.load)


def test_the_other_paths_load_base_only_when_they_are_read():
    script = """
import sys, proa
assert not {"proa.base", "proa.nn"} & set(sys.modules)
proa.install_as_paddle()
import paddle
from paddle.framework import ParamAttr, core
from paddle.framework.io import EagerParamBase
from paddle.base.libpaddle import DataType
from paddle.base.libpaddle.pir import Program
from paddle.common_ops_import import LayerHelper
from paddle.distributed.communication.reduce import ReduceOp
from paddle.distributed.fleet.recompute.recompute import recompute
assert ParamAttr is paddle.ParamAttr and core is paddle.core is paddle.base.core
assert EagerParamBase is paddle.nn.Parameter and ReduceOp is paddle.distributed.ReduceOp
assert paddle.distributed.fleet.recompute.recompute is recompute
assert callable(paddle.distributed.communication.reduce)
assert not hasattr(paddle.framework, "absent")
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_older_dtypes_serve_as_dtypes():
    x = proa.ones([2], VarType.INT32)
    assert x.dtype is proa.int32 is core.DataType.INT32
    assert x.dtype == VarType.INT32 == 2
    assert x.dtype != VarType.INT64
    assert x.astype(VarType.BF16).dtype is proa.bfloat16
    assert isinstance(x.dtype, core.DataType)
    assert base.framework.convert_np_dtype_to_proto_type("float64") is VarType.FP64
    names = [data_feeder.convert_dtype(x) for x in (proa.bfloat16, np.int8, VarType.FP16, bool)]
    assert names == ["uint16", "int8", "float16", "bool"]
    with pytest.raises(TypeError):
        proa.ones([2], VarType.DENSE_TENSOR)


def test_the_bits_of_bfloat16():
    bits = data_feeder.convert_float_to_uint16(np.array([[1.0, -2.5]]))
    assert bits.tolist() == [[0x3F80, 0xC020]]
    assert data_feeder.convert_uint16_to_float(bits).tolist() == [[1.0, -2.5]]


def test_arguments_are_checked_only_in_static_mode():
    data_feeder.check_variable_and_dtype(proa.ones([1]), "x", ["int32"], "op")
    with proa.pir_utils.IrGuard(), base.program_guard(base.Program()):
        x = proa.static.data("x", [2])
        assert isinstance(x, base.Variable)
        data_feeder.check_variable_and_dtype(x, "x", ["float32"], "op")
        with pytest.raises(TypeError, match="op: x must be in"):
            data_feeder.check_variable_and_dtype(x, "x", ["int32"], "op")
        with pytest.raises(TypeError, match="each size"):
            data_feeder.check_shape([1, 2.0], "op")


def test_guards_put_the_mode_back_even_after_an_error():
    with proa.pir_utils.IrGuard():
        main = base.default_main_program()
        with pytest.raises(KeyError), base.dygraph.guard():
            assert nn.Linear(1, 1).weight.name == "linear_0.w_0"
            raise KeyError
        assert base.in_pir_mode()
        assert base.default_main_program() is main
    with pytest.warns(UserWarning, match="no older IR"), proa.pir_utils.OldIrGuard():
        assert base.framework._dygraph_tracer() is None
    assert base.in_dygraph_mode()


def test_the_tracer_shows_and_sets_the_grad_mode():
    tracer = proa.framework._dygraph_tracer()
    with proa.no_grad():
        assert not tracer._has_grad
        tracer._has_grad = True
        assert proa.is_grad_enabled()


def test_declarative_mode_is_a_trace_by_to_static():
    from proa.nn.layer.layers import in_declarative_mode

    def function(x):
        return x + 1 if in_declarative_mode() else x

    assert function(proa.zeros([])).item() == 0
    assert proa.jit.to_static(function, full_graph=True)(proa.zeros([])).item() == 1


def test_a_parameter_from_a_shape_or_from_a_tensor():
    kind = base.framework.EagerParamBase
    made = kind(shape=[2, 3], dtype="float64", name="w", trainable=False, need_clip=False)
    assert (made.shape, made.dtype, made.name) == ([2, 3], proa.float64, "w")
    assert not made.trainable and not made.need_clip
    assert kind([2], proa.float32).trainable
    assert kind.from_tensor(proa.ones([2])).tolist() == [1, 1]
    with pytest.raises(ValueError, match="known shape"):
        kind([-1], "float32")


def test_lazy_parameters_draw_nothing_until_they_are_initialized():
    proa.seed(3)
    expected = nn.Linear(4, 4).weight.numpy()
    proa.seed(3)
    with proa.LazyGuard():
        layer = nn.Linear(4, 4)
    assert not layer.weight._is_initialized()
    with pytest.raises(RuntimeError, match="has no values"):
        layer(proa.ones([4]))
    layer.weight.initialize()
    np.testing.assert_array_equal(layer.weight, expected)
    layer.bias.set_value(np.ones(4, "float32"))
    assert layer(proa.zeros([4])).tolist() == [1] * 4
    with pytest.raises(AssertionError, match="no initializer"):
        layer.weight.initialize()


def test_a_layers_helper_names_parameters_after_it():
    layer = nn.Layer("mine")
    weight = layer._helper.create_parameter(None, [2], layer._helper.get_default_dtype())
    assert weight.name == f"{layer.full_name()}.w_0"


def test_nests_are_read_by_sorted_keys_and_keep_their_classes():
    Pair = collections.namedtuple("Pair", "a b")
    nest = {"z": [1, Pair(2, "text")], "a": (3,)}
    assert utils.flatten(nest) == [3, 1, 2, "text"]
    doubled = utils.map_structure(lambda x, y: x + y, nest, nest)
    assert list(doubled.items()) == [("z", [2, Pair(4, "texttext")]), ("a", (6,))]
    assert isinstance(doubled["z"][1], Pair)
    with pytest.raises(ValueError, match="4 leaves"):
        utils.pack_sequence_as(nest, [1])
    with pytest.raises(TypeError, match="list"):
        utils.assert_same_structure([1], (1,))
    with pytest.raises(ValueError, match="differ"):
        utils.assert_same_structure([1, [2]], [[1], 2])


def test_the_levels_of_deprecation():
    def old(x):
        """Adds."""
        return x + 1

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert "paddle.new" in utils.deprecated(update_to="paddle.new")(old).__doc__
        assert utils.deprecated(since="9.0", level=1)(old)(1) == 2
    with pytest.warns(UserWarning, match="since 2.0"):
        assert utils.deprecated(since="2.0", level=1)(old)(1) == 2
    with pytest.raises(RuntimeError, match="deprecated"):
        utils.deprecated(level=2)(old)(1)


def test_a_wrapped_decorator_keeps_the_signature():
    twice = base.wrapped_decorator.wrap_decorator(lambda f: lambda *args: 2 * f(*args))
    function = twice(lambda x, y=1: x + y)
    assert (function(2), str(inspect.signature(function))) == (6, "(x, y=1)")


def test_async_save_writes_what_there_was_and_reports_failure(tmp_path):
    x, path = proa.zeros([3]), tmp_path / "x.pdparams"
    for _ in range(3):
        proa.async_save({"x": x}, path)
        x.add_(proa.ones([3]))
    proa.clear_async_save_task_queue()
    assert proa.load(path)["x"].tolist() == [2, 2, 2]
    with pytest.warns(UserWarning, match="not written"), pytest.raises(OSError):
        proa.async_save(x, path / "below_a_file")
        proa.clear_async_save_task_queue()


def test_masked_softmaxes():
    x = proa.zeros([1, 1, 2, 2])
    causal = proa.incubate.softmax_mask_fuse_upper_triangle(x)
    assert causal[0, 0].tolist() == [[1, 0], [0.5, 0.5]]
    masked = proa.incubate.softmax_mask_fuse(x, proa.to_tensor([-1e9, 0.0]))
    assert masked[0, 0].tolist() == [[0, 1], [0, 1]]


def leaky(x, slot="X"):
    helper = base.layer_helper.LayerHelper("leaky_relu")
    out = helper.create_variable_for_type_inference(x.dtype)
    helper.append_op("leaky_relu", {slot: x}, {"Out": out}, {"alpha": 0.5})
    return out


@pytest.mark.parametrize("function", [leaky, proa.jit.to_static(leaky, full_graph=True)])
def test_an_op_is_appended_by_its_older_names(function):
    x = proa.to_tensor([-2.0, 3.0], stop_gradient=False)
    y = function(x)
    y.sum().backward()
    assert (y.tolist(), x.grad.tolist()) == ([-1, 3], [0.5, 1])
    with pytest.raises(NotImplementedError, match="no input Y"):
        leaky(x, "Y")


def test_a_guard_leaves_an_unset_variable_unset(monkeypatch):
    from proa.utils.environments import BooleanEnvironmentVariable, EnvironmentVariableGuard

    monkeypatch.delenv("PROA_TEST_SWITCH", raising=False)
    switch = BooleanEnvironmentVariable("PROA_TEST_SWITCH", False)
    with EnvironmentVariableGuard(switch, True):
        assert (switch.get(), os.environ[switch.name]) == (True, "true")
    assert not switch.get() and switch.name not in os.environ


def test_a_trainers_settings_are_saved_without_their_classes(tmp_path):
    @dataclasses.dataclass
    class Settings:
        kind: enum.Enum
        sizes: list

    settings = Settings(enum.Enum("Kind", {"STEPS": "steps"}, type=str).STEPS, [1, 2])
    settings.itself = settings
    with pytest.warns(UserWarning, match="Kind, Settings"):
        proa.save(settings, tmp_path / "settings")
    loaded = proa.load(tmp_path / "settings")
    assert (type(loaded.kind), loaded.kind, loaded.sizes) == (str, "steps", [1, 2])
    assert loaded.itself is loaded


def test_a_layer_is_cast_to_integers_and_back():
    layer = nn.Linear(1, 1, nn.initializer.Constant(2.5))
    assert layer.astype("int8").weight.dtype is proa.int8
    assert layer.astype("float64")(proa.ones([1], "float64")).tolist() == [2]
    assert nn.Parameter().shape == [0]


def test_a_program_is_saved_and_loaded(tmp_path):
    with proa.pir_utils.IrGuard(), base.program_guard(program := base.Program()):
        proa.static.data("x", [2]).exp()
    proa.save(program, tmp_path / "program")
    assert "pd_op.exp" in [op.name() for op in proa.load(tmp_path / "program").global_block().ops]
