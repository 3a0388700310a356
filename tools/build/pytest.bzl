"""Tests in Python, on the build environment's interpreter, which tools/bazel puts on PATH."""

def proa_py_test(name, data = [], size = "small", **kwargs):
    """Runs NAME.py with pytest, from the root of the runfiles."""
    native.sh_test(
        name = name,
        srcs = [Label(":pytest.sh")],
        args = ["$(rootpath %s.py)" % name],
        data = data + [name + ".py"],
        size = size,
        **kwargs
    )
