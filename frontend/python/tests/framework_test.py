"""Flags and the random seed."""

import os
import subprocess
import sys

import pytest

import proa
from proa.framework import flags


@pytest.fixture(autouse=True)
def own_flags(monkeypatch):
    monkeypatch.setattr(flags, "_flags", dict(flags._flags))


def test_a_flag_has_its_default_until_it_is_set():
    names = ["FLAGS_enable_pir_api", "FLAGS_call_stack_level"]
    assert list(proa.get_flags(names).values()) == [True, 1]
    proa.set_flags({"FLAGS_call_stack_level": 2})
    assert list(proa.get_flags(names).values()) == [True, 2]


def test_an_unknown_flag_is_warned_of():
    with pytest.raises(ValueError, match="FLAGS_other"):
        proa.get_flags("FLAGS_other")
    with pytest.warns(UserWarning, match="FLAGS_other"):
        proa.set_flags({"FLAGS_other": 3})
    assert proa.get_flags("FLAGS_other") == {"FLAGS_other": 3}


@pytest.mark.parametrize(("name", "kept"), [("check_nan_inf", 0), ("use_stride_kernel", True)])
def test_a_flag_that_would_change_results_is_refused(name, kept):
    proa.set_flags({f"FLAGS_{name}": kept})
    with pytest.raises(NotImplementedError, match=name):
        proa.set_flags({"FLAGS_benchmark": True, f"FLAGS_{name}": not kept})
    assert proa.get_flags("FLAGS_benchmark") == {"FLAGS_benchmark": False}


def test_flags_come_from_the_environment():
    given = {"FLAGS_use_mkldnn": "1", "FLAGS_call_stack_level": "2", "FLAGS_check_nan_inf": "true"}
    text = f"import proa; print(*proa.get_flags({list(given)}).values())"
    env = {**os.environ, **given}
    ran = subprocess.run([sys.executable, "-c", text], env=env, capture_output=True, check=True)
    assert ran.stdout == b"True 2 False\n" and b"FLAGS_check_nan_inf" in ran.stderr


def test_seed_returns_the_generator():
    generator = proa.seed(11)
    state, first = generator.get_state(), proa.rand([3]).tolist()
    assert generator.initial_seed() == 11
    generator.set_state(state)
    assert proa.rand([3]).tolist() == first
    assert generator.seed() == generator.initial_seed() != 11
    generator.manual_seed(11)
    assert proa.rand([3]).tolist() == first
