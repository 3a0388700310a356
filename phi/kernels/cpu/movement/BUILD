load("//phi/kernels/cpu:highway.bzl", "HIGHWAY_COPTS")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//phi/kernels/cpu:__subpackages__"])

proa_cc_library(
    name = "movement",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    copts = HIGHWAY_COPTS,
    deps = [
        "//phi/core:dtype",
        "//phi/core:kernel",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/kernels/cpu:shaped_kernel",
        "//phi/kernels/cpu/parallel",
        "//phi/kernels/cpu/simd",
        "//phi/ops:creation",
        "//phi/ops:fused",
        "//phi/ops:indexing",
        "//phi/ops:manipulation",
        "//phi/ops:slice_range",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/types:span",
        "@highway//:hwy",
    ],
)

proa_cc_test(
    name = "movement_test",
    deps = [
        ":movement",
        "//phi/core:evaluate",
        "//phi/kernels/cpu:testing",
        "//phi/ops:creation",
        "//phi/ops:fused",
        "//phi/ops:indexing",
        "//phi/ops:manipulation",
        "//phi/testing:tensors",
    ],
)
