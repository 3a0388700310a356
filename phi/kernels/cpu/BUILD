load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")
load(":highway.bzl", "HIGHWAY_COPTS")

package(default_visibility = [":__subpackages__"])

proa_cc_library(
    name = "cpu",
    srcs = ["kernels.cc"],
    hdrs = ["kernels.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":elementwise",
        "//phi/core:kernel_registry",
    ],
)

proa_cc_library(
    name = "vector_math",
    hdrs = ["vector_math-inl.h"],
    deps = ["@highway//:hwy"],
)

proa_cc_library(
    name = "chain_engine",
    srcs = ["chain_engine.cc"],
    hdrs = ["chain_engine.h"],
    copts = HIGHWAY_COPTS,
    deps = [
        ":vector_math",
        "//phi/core:dim",
        "//phi/core:thread_pool",
        "//phi/ops:chain",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/types:span",
        "@highway//:hwy",
    ],
)

proa_cc_library(
    name = "elementwise",
    srcs = ["elementwise.cc"],
    hdrs = ["elementwise.h"],
    deps = [
        ":chain_engine",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:activation",
        "//phi/ops:chain",
        "//phi/ops:elementwise",
        "//phi/ops:fused",
        "//phi/ops:norm",
        "@abseil-cpp//absl/container:inlined_vector",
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
        "//phi/kernels/reference",
        "//phi/testing:run_op",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/cleanup:cleanup",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/strings:strings",
        "@googletest//:gtest",
        "@highway//:hwy",
    ],
)
