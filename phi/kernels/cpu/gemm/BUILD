load("//phi/kernels/cpu:highway.bzl", "HIGHWAY_COPTS")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//phi/kernels/cpu:__subpackages__"])

proa_cc_library(
    name = "gemm",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    copts = HIGHWAY_COPTS,
    deps = [
        "//phi/core:allocator",
        "//phi/core:dim",
        "//phi/core:kernel",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/core:thread_pool",
        "//phi/kernels/cpu/elementwise",
        "//phi/kernels/cpu/parallel",
        "//phi/kernels/cpu/simd",
        "//phi/kernels/op_views:fusion",
        "//phi/kernels/op_views:matmul_op",
        "//phi/ops:fused",
        "//phi/ops:interval",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
        "@highway//:hwy",
    ],
)

proa_cc_test(
    name = "matmul_test",
    size = "medium",
    deps = [
        ":gemm",
        "//phi/kernels/cpu:random_fixture",
        "//phi/kernels/cpu:testing",
        "//phi/kernels/cpu/onednn",
        "//phi/ops:fused",
        "//phi/ops:interval",
        "//phi/ops:linalg",
    ],
)
