load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

proa_cc_library(
    name = "onednn",
    srcs = ["kernels.cc"],
    hdrs = ["kernels.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":conv",
        ":matmul",
        "//phi/core:kernel_registry",
    ],
)

proa_cc_library(
    name = "primitive",
    srcs = ["primitive.cc"],
    hdrs = ["primitive.h"],
    visibility = ["//phi/kernels/cpu:__subpackages__"],
    deps = [
        "//phi/core:allocator",
        "//phi/core:status",
        "//phi/core:thread_pool",
        "@abseil-cpp//absl/base:no_destructor",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/status:status",
        "@onednn",
    ],
)

proa_cc_library(
    name = "empty_sum",
    hdrs = ["empty_sum.h"],
    deps = [
        "//phi/core:kernel",
        "//phi/kernels/cpu/gemm",
    ],
)

proa_cc_library(
    name = "conv",
    srcs = ["conv.cc"],
    hdrs = ["conv.h"],
    deps = [
        ":empty_sum",
        ":primitive",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/kernels/cpu/conv",
        "//phi/kernels/cpu/gemm",
        "//phi/kernels/op_views:conv_op",
        "@abseil-cpp//absl/strings",
    ],
)

proa_cc_library(
    name = "matmul",
    srcs = ["matmul.cc"],
    hdrs = ["matmul.h"],
    deps = [
        ":empty_sum",
        ":primitive",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/kernels/cpu/gemm",
        "//phi/kernels/op_views:matmul_op",
    ],
)

proa_cc_test(
    name = "kernels_test",
    deps = [
        ":onednn",
        ":primitive",
        "//phi/core:evaluate",
        "//phi/kernels/cpu:random_fixture",
        "//phi/kernels/cpu:testing",
        "//phi/ops:conv",
        "//phi/ops:linalg",
    ],
)
