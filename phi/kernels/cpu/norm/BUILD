load("//phi/kernels/cpu:highway.bzl", "HIGHWAY_COPTS")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//phi/kernels/cpu:__subpackages__"])

proa_cc_library(
    name = "norm",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    copts = HIGHWAY_COPTS,
    deps = [
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/kernels/cpu:shaped_kernel",
        "//phi/kernels/cpu/parallel",
        "//phi/kernels/cpu/simd",
        "//phi/ops:activation",
        "//phi/ops:fused",
        "//phi/ops:loss",
        "//phi/ops:norm",
        "@abseil-cpp//absl/functional:function_ref",
        "@highway//:hwy",
    ],
)

proa_cc_test(
    name = "group_norm_test",
    deps = [
        ":norm",
        "//phi/kernels/cpu:testing",
        "//phi/ops:norm",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "add_layer_norm_test",
    deps = [
        ":norm",
        "//phi/kernels/cpu:random_fixture",
        "//phi/kernels/cpu:testing",
        "//phi/ops:fused",
    ],
)
