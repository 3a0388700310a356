load("//tools/build:pytest.bzl", "proa_py_test")

proa_py_test(
    name = "minilm_test",
    data = [
        "minilm.py",
        "//frontend/python:package",
    ],
    env = {"PYTHONPATH": "$(rootpath //frontend/python:package):examples/sentences"},
    tags = ["no-sanitizer"],
)
