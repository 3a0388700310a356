"""The forms that arguments take, the names that the package has, and its global settings."""

import importlib
import pkgutil
import subprocess
import sys

import numpy as np
import pytest

import proa
from proa.static import InputSpec

A = np.arange(24, dtype="float32").reshape(2, 3, 4)
INDEX = proa.to_tensor([2, 0])
FORMS = {
    "input and dim": (lambda x: proa.sum(input=x, dim=1, keepdim=True), A.sum(1, keepdims=True)),
    "other": (lambda x: x.clone().add_(other=x, alpha=2), 3 * A),
    "tensors": (lambda x: proa.cat(tensors=[x, x], dim=2), np.dstack([A, A])),
    "A and ord": (lambda x: proa.norm(A=x, ord=1, dim=0), A.sum(0)),
    "n and m": (lambda x: proa.eye(n=2, m=3), np.eye(2, 3, dtype="float32")),
    "vec2": (lambda x: proa.outer(input=x, vec2=x), np.outer(A, A)),
    "mat2": (lambda x: proa.bmm(x, mat2=x.mT), A @ A.swapaxes(1, 2)),
    "dims": (lambda x: x.roll(1, dims=2), np.roll(A, 1, 2)),
    "logic": (lambda x: proa.logical_and(input=x > 3, other=x < 9), (A > 3) & (A < 9)),
    "input for arr": (
        lambda x: proa.take_along_axis(input=x, indices=INDEX[None, None], dim=2),
        A[..., [2, 0]],
    ),
    "axis before index": (lambda x: x.index_select(1, INDEX), A[:, [2, 0]]),
    "keepdim before dtype": (
        lambda x: x.sum(1, True, "float64"),
        A.sum(1, "float64", keepdims=True),
    ),
    "two axes": (lambda x: x.transpose(0, -1), A.swapaxes(0, 2)),
    "two named axes": (lambda x: proa.transpose(input=x, dim0=1, dim1=0), A.swapaxes(0, 1)),
    "input and perm": (lambda x: proa.transpose(input=x, perm=[2, 1, 0]), A.T),
    "separate axes": (lambda x: x.transpose(2, 0, 1), A.transpose(2, 0, 1)),
    "separate sizes": (lambda x: x.reshape(np.int64(6), 4), A.reshape(6, 4)),
    "sizes and dtype": (lambda x: proa.ones(2, 3, dtype="int8"), np.ones((2, 3), "int8")),
    "size": (lambda x: proa.zeros(size=[2], device="cpu", pin_memory=False), A[0, 0, :2] * 0),
    "dtype method": (lambda x: x.int32(), A.astype("int32")),
    "list of int32": (lambda x: proa.to_tensor([np.int32(2)]), np.array([2])),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(form):
    call, want = FORMS[form]
    np.testing.assert_array_equal(call(proa.to_tensor(A)).numpy(), want, strict=True)


def test_a_separate_size_may_be_unknown_until_a_program_runs():
    rows = proa.jit.to_static(
        lambda x: x.reshape(x.shape[0], -1), [InputSpec([None, 3, 4])], full_graph=True
    )
    assert rows(proa.to_tensor(A)).tolist() == A.reshape(2, 12).tolist()


def test_keywords_about_the_result():
    out = proa.zeros([2])
    assert proa.sqrt(proa.to_tensor([4.0, 9.0]), out=out) is out
    assert out.tolist() == [2, 3]
    assert not proa.ones([2], requires_grad=True).stop_gradient


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "both axis and dim", lambda x: x.sum(axis=0, dim=1)),
        (ValueError, "the repeats make 4", lambda x: x.repeat_interleave(2, 0, output_size=5)),
        (ValueError, "leaf", lambda x: x.requires_grad_().cast_("float64")),
        (TypeError, "as index", lambda x: x.index_select([0], 1)),
        (NotImplementedError, "pin_memory", lambda x: proa.ones([1], pin_memory=True)),
        (NotImplementedError, "property", lambda x: proa.jit.to_static(abs, property=True)),
        (ValueError, "backend", lambda x: proa.jit.to_static(abs, backend="tvm")),
    ],
)
def test_what_cannot_be_honoured_is_refused(error, message, call):
    with pytest.raises(error, match=message):
        call(proa.to_tensor(A))


def public_modules():
    found = (each.name for each in pkgutil.walk_packages(proa.__path__, "proa."))
    return ["proa", *(name for name in found if "._" not in name)]


@pytest.mark.parametrize("module", public_modules())
def test_a_missing_name_points_to_the_list(module):
    with pytest.raises(AttributeError, match=rf"does not have {module}\.fly.*supported\.md"):
        _ = importlib.import_module(module).fly


def test_every_public_module_is_reached_from_the_package_alone():
    script = f"import proa; {', '.join(public_modules())}"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("kind", "name", "size", "value"),
    [
        (proa.bool, "bool", 1, True),
        (proa.int8, "int8", 1, 100),
        (proa.int32, "int32", 4, 100),
        (proa.int64, "int64", 8, 100),
        (proa.bfloat16, "bfloat16", 2, 100.5),
        (proa.float16, "float16", 2, 100.3125),
        (proa.float32, "float32", 4, 100.30000305175781),
        (proa.float64, "float64", 8, 100.3),
    ],
)
def test_each_dtype_has_its_size_and_rounding(kind, name, size, value):
    x = proa.to_tensor(np.array(100.3)).astype(kind)
    assert isinstance(kind, proa.dtype) and x.dtype == kind == proa.zeros([], name).dtype
    assert (x.element_size(), x.tolist()) == (size, value)


def test_finfo():
    assert (proa.finfo(proa.float16).max, proa.finfo(proa.float16).bits) == (65504, 16)
    assert proa.finfo(type=proa.bfloat16).eps == 2**-7
    assert proa.finfo(proa.float64).tiny == 2.0**-1022


def test_the_default_dtype():
    proa.set_default_dtype("float64")
    try:
        assert proa.get_default_dtype() == "float64"
        assert proa.to_tensor(0.1).item() == 0.1
    finally:
        proa.set_default_dtype("float32")


def test_questions_about_a_tensor():
    x = proa.ones([1], proa.int64)
    assert isinstance(x.dtype, proa.dtype) and isinstance(x, proa.Tensor)
    assert (proa.is_tensor(x), proa.is_tensor(A)) == (True, False)
    assert (proa.is_floating_point(x), proa.is_floating_point(x.float32())) == (False, True)


def test_devices():
    assert proa.set_device("cpu") == proa.CPUPlace()
    assert proa.get_device() == "cpu"
    for kind in ("cinn", "rocm", "xpu"):
        assert getattr(proa, f"is_compiled_with_{kind}")() is False
    with pytest.raises(ValueError, match="CUDA finds" if proa.is_compiled_with_cuda() else "built"):
        proa.CUDAPlace(1000)


def test_gradient_modes():
    attr = proa.ParamAttr("gain", proa.nn.initializer.Constant(3))
    x = proa.create_parameter([1], "float32", attr=attr)
    with proa.no_grad():
        assert (x * x).stop_gradient
        with proa.set_grad_enabled(True):
            y = x * x
    proa.autograd.backward([y], [proa.full([1], 2)])
    assert (x.name, x.grad.item()) == ("gain", 12)
