load("//phi/kernels/cpu:highway.bzl", "HIGHWAY_COPTS")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//phi/kernels/cpu:__subpackages__"])

proa_cc_library(
    name = "detection",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    copts = HIGHWAY_COPTS,
    deps = [
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/core:thread_pool",
        "//phi/kernels/boxes",
        "//phi/kernels/cpu:shaped_kernel",
        "//phi/kernels/cpu/parallel",
        "//phi/kernels/cpu/simd",
        "//phi/ops:detection",
        "//phi/ops:interval",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/types:span",
        "@highway//:hwy",
    ],
)

proa_cc_test(
    name = "detection_test",
    deps = [
        ":detection",
        "//phi/kernels/cpu:testing",
        "//phi/ops:detection",
        "//phi/testing:tensors",
    ],
)
