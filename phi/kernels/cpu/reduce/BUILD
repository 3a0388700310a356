load("//phi/kernels/cpu:highway.bzl", "HIGHWAY_COPTS")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//phi/kernels/cpu:__subpackages__"])

proa_cc_library(
    name = "reduce",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    copts = HIGHWAY_COPTS,
    deps = [
        "//phi/core:kernel",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/kernels/cpu:shaped_kernel",
        "//phi/kernels/cpu/parallel",
        "//phi/kernels/cpu/simd",
        "//phi/ops:reduce",
        "//phi/ops:sort",
        "@highway//:hwy",
    ],
)

proa_cc_test(
    name = "reduction_test",
    deps = [
        ":reduce",
        "//phi/kernels/cpu:testing",
        "//phi/kernels/cpu/norm",
        "//phi/kernels/cpu/pool",
        "//phi/ops:activation",
        "//phi/ops:norm",
        "//phi/ops:pool",
        "//phi/ops:reduce",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "selection_test",
    deps = [
        ":reduce",
        "//phi/kernels/cpu:random_fixture",
        "//phi/kernels/cpu:testing",
        "//phi/ops:reduce",
        "//phi/ops:sort",
    ],
)
