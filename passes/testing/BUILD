load("//tools/build:cc.bzl", "proa_cc_library")

package(
    default_testonly = True,
    default_visibility = ["//:__subpackages__"],
)

proa_cc_library(
    name = "harness",
    srcs = ["harness.cc"],
    hdrs = ["harness.h"],
    deps = [
        "//ir/core:program",
        "//ir/ops:builtin",
        "//ir/ops:register",
        "//ir/rewrite:rewriter",
        "//ir/text:parser",
        "//ir/text:printer",
        "//passes:pipeline",
        "//passes/lower",
        "//passes/manager:pass",
        "//passes/manager:pass_manager",
        "//passes/simplify:parameters",
        "//passes/target",
        "//phi/core:evaluate",
        "//phi/core:kernel_registry",
        "//phi/kernels/cpu",
        "//phi/kernels/reference",
        "//phi/ops:creation",
        "//phi/ops:fused",
        "//phi/runtime:executor",
        "//phi/runtime:plan",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/base:no_destructor",
        "@abseil-cpp//absl/strings",
        "@googletest//:gtest",
    ],
)
