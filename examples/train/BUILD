load("//tools/build:cc.bzl", "proa_cc_binary")
load("//tools/build:pytest.bzl", "proa_py_test")

proa_cc_binary(
    name = "spirals",
    srcs = ["spirals.cc"],
    deps = [
        "//frontend/nn",
        "//frontend/optimizer",
        "//phi/core:generator",
        "//phi/ops:math",
    ],
)

# It fails unless the network has learned.
sh_test(
    name = "spirals_test",
    size = "small",
    srcs = [":spirals"],
)

proa_py_test(
    name = "waveforms_test",
    data = [
        "waveforms.py",
        "//frontend/python:package",
    ],
    env = {"PYTHONPATH": "$(rootpath //frontend/python:package):examples/train"},
    tags = ["no-sanitizer"],
)
