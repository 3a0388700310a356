load("//phi/kernels/cpu:highway.bzl", "HIGHWAY_COPTS")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//phi/kernels/cpu:__subpackages__"])

proa_cc_library(
    name = "resize",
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
        "//phi/ops:resize",
        "//phi/ops:resize_geometry",
        "@highway//:hwy",
    ],
)

proa_cc_test(
    name = "resize_test",
    deps = [
        ":resize",
        "//phi/kernels/cpu:testing",
        "//phi/ops:resize",
        "//phi/testing:tensors",
    ],
)
