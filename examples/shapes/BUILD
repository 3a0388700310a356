load("//tools/build:pytest.bzl", "proa_py_test")

filegroup(
    name = "model",
    srcs = glob([
        "*.txt",
        "model.*",
    ]),
    visibility = ["//tools/package:__pkg__"],
)

proa_py_test(
    name = "shapes_test",
    data = glob(["*.npy"]) + [
        "train.py",
        ":model",
        "//tools/proa",
    ],
)
