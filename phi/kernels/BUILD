load("//tools/build:cc.bzl", "proa_cc_test")

proa_cc_test(
    name = "priorities_test",
    deps = [
        "//phi/core:kernel_registry",
        "//phi/core:op_registry",
        "//phi/kernels/cpu",
        "//phi/kernels/cpu:training",
        "//phi/kernels/cuda",
        "//phi/kernels/reference",
        "//phi/ops:register",
        "//phi/testing:taped_emitter",
    ],
)
