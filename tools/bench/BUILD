load("//tools/build:pytest.bzl", "proa_py_test")

proa_py_test(
    name = "bench_test",
    size = "medium",
    data = glob(
        ["*.py"],
        exclude = ["*_test.py"],
    ) + ["//frontend/python:package"],
    env = {"PYTHONPATH": "$(rootpath //frontend/python:package):tools/bench"},
    tags = ["no-sanitizer"],
)
