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
        "//phi/kernels/cpu/parallel",
        "//phi/kernels/cpu/simd",
        "//phi/ops:optimizer",
        "@highway//:hwy",
    ],
)
