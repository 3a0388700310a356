load("//phi/kernels/cpu:highway.bzl", "HIGHWAY_COPTS")
load("//tools/build:cc.bzl", "proa_cc_library")

package(default_visibility = ["//phi/kernels/cpu:__subpackages__"])

proa_cc_library(
    name = "pool",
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
        "//phi/kernels/cpu/reduce",
        "//phi/kernels/cpu/simd",
        "//phi/ops:pool",
        "//phi/ops:window",
        "@abseil-cpp//absl/functional:function_ref",
        "@highway//:hwy",
    ],
)
