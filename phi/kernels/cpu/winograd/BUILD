load("//phi/kernels/cpu:highway.bzl", "HIGHWAY_COPTS")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//phi/kernels/cpu:__subpackages__"])

proa_cc_library(
    name = "winograd",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    copts = HIGHWAY_COPTS,
    deps = [
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/core:thread_pool",
        "//phi/kernels/cpu/conv:conv_input",
        "//phi/kernels/cpu/gemm",
        "//phi/kernels/cpu/parallel",
        "//phi/kernels/cpu/simd",
        "//phi/ops:window",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
        "@highway//:hwy",
    ],
)

proa_cc_test(
    name = "winograd_test",
    size = "medium",
    deps = [
        ":winograd",
        "//phi/kernels/cpu:random_fixture",
        "//phi/kernels/cpu:testing",
        "//phi/kernels/cpu/conv",
        "//phi/ops:conv",
        "//phi/ops:fused",
        "//phi/ops:manipulation",
    ],
)
