"""A host that takes one layer links no other. Each of the two programs is the other's control."""

import subprocess

import pytest

IR, PHI = "tools/package/ir_alone", "tools/package/phi_alone"


def contents(binary):
    """Its symbols, and the libraries that it loads."""
    return subprocess.check_output(["gcc-nm", "-C", binary], text=True) + subprocess.check_output(
        ["patchelf", "--print-needed", binary], text=True
    )


def test_both_run():
    assert "f32[2,2]" in subprocess.check_output([IR], text=True)
    subprocess.run([PHI], check=True)


@pytest.mark.parametrize("mark", ["libdnnl", "dnnl_", "hwy::", "phi::cpu::", "phi::reference::"])
def test_ir_has_no_kernel_and_no_onednn(mark):
    assert (mark in contents(IR), mark in contents(PHI)) == (False, True)


def test_phi_has_no_ir():
    assert ("proa::ir::" in contents(PHI), "proa::ir::" in contents(IR)) == (False, True)
