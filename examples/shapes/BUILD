load("//tools/build:pytest.bzl", "proa_py_test")

proa_py_test(
    name = "shapes_test",
    data = glob([
        "*.npy",
        "*.txt",
        "model.*",
    ]) + [
        "train.py",
        "//tools/proa",
    ],
)
