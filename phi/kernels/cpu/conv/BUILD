load("//phi/kernels/cpu:highway.bzl", "HIGHWAY_COPTS")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//phi/kernels/cpu:__subpackages__"])

proa_cc_library(
    name = "conv",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    copts = HIGHWAY_COPTS,
    deps = [
        "//phi/core:allocator",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/core:thread_pool",
        "//phi/kernels/cpu:shaped_kernel",
        "//phi/kernels/cpu/elementwise",
        "//phi/kernels/cpu/gemm",
        "//phi/kernels/cpu/parallel",
        "//phi/kernels/cpu/simd",
        "//phi/kernels/op_views:conv_op",
        "//phi/ops:conv",
        "//phi/ops:fused",
        "//phi/ops:interval",
        "//phi/ops:window",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
        "@highway//:hwy",
    ],
)

proa_cc_test(
    name = "products_test",
    size = "medium",
    deps = [
        ":conv",
        "//phi/core:evaluate",
        "//phi/kernels/cpu:testing",
        "//phi/kernels/cpu/gemm",
        "//phi/kernels/cpu/onednn",
        "//phi/kernels/cpu/onednn:primitive",
        "//phi/kernels/cpu/rnn",
        "//phi/ops:conv",
        "//phi/ops:fused",
        "//phi/ops:linalg",
        "//phi/ops:pool",
        "//phi/ops:recurrent",
        "//phi/ops:window",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "blocks_test",
    deps = [
        ":conv",
        "//phi/kernels/cpu:testing",
        "//phi/kernels/cpu/attention",
        "//phi/kernels/cpu/norm",
        "//phi/ops:conv",
        "//phi/ops:evaluator",
        "//phi/ops:fused",
        "//phi/testing:tensors",
    ],
)
