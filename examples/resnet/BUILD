load("//tools/build:pytest.bzl", "proa_py_test")

proa_py_test(
    name = "resnet18_test",
    data = [
        "resnet18.py",
        "//frontend/python:package",
    ],
    env = {"PYTHONPATH": "$(rootpath //frontend/python:package):examples/resnet"},
    tags = ["no-sanitizer"],
)
