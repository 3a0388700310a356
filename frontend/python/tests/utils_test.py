"""`proa.utils`: checks of an installation."""

import json

import pytest

import proa


def test_run_check_works_in_any_mode_and_leaves_it(capsys):
    with proa.no_grad():
        proa.utils.run_check()
        assert not proa.is_grad_enabled()
    proa.enable_static()
    try:
        proa.utils.run_check()
        assert not proa.in_dynamic_mode()
    finally:
        proa.disable_static()
    assert capsys.readouterr().out == "proa works on cpu.\n" * 2


def test_run_check_notices_a_wrong_answer(monkeypatch):
    matmul = proa.matmul
    monkeypatch.setattr(proa.Tensor, "__matmul__", lambda x, y: matmul(x, y) + 1)
    with pytest.raises(RuntimeError, match="wrong answers on cpu"):
        proa.utils.run_check()


@pytest.mark.parametrize("limits", [("2",), ("3.2.2",), ("2.6", "3.10"), ("3.2.2.0", "3.2.2")])
def test_a_range_that_holds_the_followed_version_passes(limits):
    assert proa.utils.require_version(*limits) is None


@pytest.mark.parametrize(
    ("limits", "error", "message"),
    [
        (("3.10",), RuntimeError, "Paddle 3.10 or later, but proa follows 3.2.2"),
        (("2.0", "3.2"), RuntimeError, "Paddle 2.0 to 3.2,"),
        (("3.x",), ValueError, "'3.x'"),
        (("2", 4), TypeError, "got 4"),
    ],
)
def test_other_ranges_are_refused(limits, error, message):
    with pytest.raises(error, match=message):
        proa.utils.require_version(*limits)


def test_try_import():
    assert proa.utils.try_import("json") is json
    with pytest.raises(ImportError, match="needs the module no_such_module"):
        proa.utils.try_import("no_such_module")
