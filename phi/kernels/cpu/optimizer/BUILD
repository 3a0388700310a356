load("//phi/kernels/cpu:highway.bzl", "HIGHWAY_COPTS")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//phi/kernels/cpu:__subpackages__"])

proa_cc_library(
    name = "optimizer",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    copts = HIGHWAY_COPTS,
    deps = [
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/kernels/cpu/parallel",
        "//phi/kernels/cpu/simd",
        "//phi/kernels/op_views:update_op",
        "//phi/ops:optimizer",
        "@highway//:hwy",
    ],
)

proa_cc_test(
    name = "optimizer_test",
    deps = [
        ":optimizer",
        "//phi/core:evaluate",
        "//phi/kernels/cpu:testing",
        "//phi/ops:optimizer",
        "//phi/testing:tensors",
    ],
)
