load("//tools/build:cc.bzl", "proa_cc_binary", "proa_cc_library", "proa_cc_test")
load(":highway.bzl", "HIGHWAY_COPTS")

package(default_visibility = [":__subpackages__"])

proa_cc_library(
    name = "cpu",
    srcs = ["kernels.cc"],
    hdrs = ["kernels.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//phi/core:kernel_registry",
        "//phi/kernels/cpu/attention",
        "//phi/kernels/cpu/conv",
        "//phi/kernels/cpu/detection",
        "//phi/kernels/cpu/elementwise",
        "//phi/kernels/cpu/gemm",
        "//phi/kernels/cpu/movement",
        "//phi/kernels/cpu/norm",
        "//phi/kernels/cpu/onednn",
        "//phi/kernels/cpu/pool",
        "//phi/kernels/cpu/reduce",
        "//phi/kernels/cpu/resize",
        "//phi/kernels/cpu/rnn",
        "//phi/kernels/cpu/simd",
    ],
)

proa_cc_library(
    name = "testing",
    testonly = True,
    srcs = ["testing.cc"],
    hdrs = ["testing.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        "//phi/core:evaluate",
        "//phi/core:kernel_registry",
        "//phi/core:op",
        "//phi/core:status",
        "//phi/core:thread_pool",
        "//phi/kernels/reference",
        "//phi/ops:evaluator",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/strings",
        "@googletest//:gtest",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "shaped_kernel",
    hdrs = ["shaped_kernel.h"],
    deps = [
        "//phi/core:kernel",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "training",
    srcs = ["training.cc"],
    hdrs = ["training.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//phi/core:kernel_registry",
        "//phi/kernels/cpu/conv",
        "//phi/kernels/cpu/elementwise",
        "//phi/kernels/cpu/norm",
        "//phi/kernels/cpu/optimizer",
        "//phi/kernels/cpu/pool",
        "//phi/kernels/cpu/reduce",
    ],
)

proa_cc_test(
    name = "training_test",
    deps = [
        ":testing",
        ":training",
        "//phi/core:evaluate",
        "//phi/ops:activation",
        "//phi/ops:conv",
        "//phi/ops:fused",
        "//phi/ops:loss",
        "//phi/ops:norm",
        "//phi/ops:pool",
        "//phi/ops:reduce",
        "//phi/testing:tensors",
    ],
)

proa_cc_binary(
    name = "kernels_benchmark",
    testonly = True,
    srcs = ["kernels_benchmark.cc"],
    deps = [
        ":cpu",
        "//phi/core:evaluate",
        "//phi/ops:fused",
        "//phi/testing:tensors",
        "@google_benchmark//:benchmark",
        "@google_benchmark//:benchmark_main",
    ],
)

proa_cc_library(
    name = "random_fixture",
    testonly = True,
    hdrs = ["random_fixture.h"],
    deps = [
        ":testing",
        "//phi/core:evaluate",
        "//phi/testing:chains",
        "//phi/testing:tensors",
    ],
)

proa_cc_test(
    name = "narrow_test",
    size = "medium",
    deps = [
        ":cpu",
        ":random_fixture",
        ":testing",
        "//phi/kernels/cpu/emulation",
        "//phi/kernels/cpu/simd",
        "//phi/ops:fused",
        "//phi/ops:pool",
        "//phi/ops:window",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/strings",
    ],
)
