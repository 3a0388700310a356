load("//phi/kernels/cpu:highway.bzl", "HIGHWAY_COPTS")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//phi/kernels/cpu:__subpackages__"])

proa_cc_library(
    name = "attention",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    copts = HIGHWAY_COPTS,
    deps = [
        "//phi/core:dtype",
        "//phi/core:half",
        "//phi/core:kernel_registry",
        "//phi/kernels/cpu:shaped_kernel",
        "//phi/kernels/cpu/norm",
        "//phi/kernels/cpu/parallel",
        "//phi/kernels/cpu/simd",
        "//phi/ops:fused",
        "//phi/ops:interval",
        "@highway//:hwy",
    ],
)

proa_cc_test(
    name = "attention_test",
    deps = [
        ":attention",
        "//phi/kernels/cpu:random_fixture",
        "//phi/kernels/cpu:testing",
        "//phi/ops:fused",
    ],
)
