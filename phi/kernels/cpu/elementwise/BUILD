load("//phi/kernels/cpu:highway.bzl", "HIGHWAY_COPTS")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//phi/kernels/cpu:__subpackages__"])

proa_cc_library(
    name = "elementwise",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    copts = HIGHWAY_COPTS,
    deps = [
        "//phi/core:dim",
        "//phi/core:dtype",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/core:thread_pool",
        "//phi/kernels/cpu:shaped_kernel",
        "//phi/kernels/cpu/parallel",
        "//phi/kernels/cpu/simd",
        "//phi/ops:activation",
        "//phi/ops:compare",
        "//phi/ops:elementwise",
        "//phi/ops:fused",
        "//phi/ops:norm",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/types:span",
        "@highway//:hwy",
    ],
)

proa_cc_test(
    name = "elementwise_test",
    deps = [
        ":elementwise",
        "//phi/kernels/cpu:testing",
        "//phi/ops:activation",
        "//phi/ops:elementwise",
        "//phi/ops:fused",
        "//phi/ops:norm",
        "//phi/testing:chains",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "retype_test",
    deps = [
        ":elementwise",
        "//phi/core:evaluate",
        "//phi/kernels/cpu:testing",
        "//phi/ops:compare",
        "//phi/ops:elementwise",
        "//phi/testing:tensors",
    ],
)
