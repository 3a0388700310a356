load("//phi/kernels/cpu:highway.bzl", "HIGHWAY_COPTS")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//phi/kernels/cpu:__subpackages__"])

proa_cc_library(
    name = "conv_input",
    srcs = ["conv_input.cc"],
    hdrs = ["conv_input.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        "//phi/core:tensor",
        "//phi/kernels/cpu/simd",
        "//phi/ops:interval",
        "@abseil-cpp//absl/types:span",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "conv",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_test.cc",
            "conv_input.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["conv_input.h"],
    ),
    copts = HIGHWAY_COPTS,
    deps = [
        ":conv_input",
        "//phi/core:allocator",
        "//phi/core:kernel",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/core:thread_pool",
        "//phi/kernels/cpu:shaped_kernel",
        "//phi/kernels/cpu/elementwise",
        "//phi/kernels/cpu/gemm",
        "//phi/kernels/cpu/parallel",
        "//phi/kernels/cpu/simd",
        "//phi/kernels/cpu/winograd",
        "//phi/kernels/op_views:conv_op",
        "//phi/ops:conv",
        "//phi/ops:fused",
        "//phi/ops:interval",
        "//phi/ops:window",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
        "@highway//:hwy",
    ],
)

proa_cc_test(
    name = "conv_test",
    size = "medium",
    deps = [
        ":conv",
        "//phi/core:evaluate",
        "//phi/kernels/cpu:random_fixture",
        "//phi/kernels/cpu:testing",
        "//phi/kernels/cpu/onednn",
        "//phi/ops:conv",
        "//phi/ops:fused",
    ],
)

proa_cc_test(
    name = "conv_block_test",
    size = "medium",
    deps = [
        ":conv",
        "//phi/kernels/cpu:random_fixture",
        "//phi/kernels/cpu:testing",
        "//phi/ops:fused",
        "//phi/ops:window",
    ],
)
