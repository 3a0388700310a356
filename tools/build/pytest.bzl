"""Tests in Python, on the build environment's interpreter, which tools/bazel puts on PATH."""

def proa_py_test(name, src = None, data = [], size = "small", **kwargs):
    """Runs `src`, by default NAME.py, with pytest, from the root of the runfiles."""
    src = src or name + ".py"
    native.sh_test(
        name = name,
        srcs = [Label(":pytest.sh")],
        args = ["$(rootpath %s)" % src],
        data = data + [src],
        size = size,
        **kwargs
    )
