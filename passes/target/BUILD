load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//visibility:public"])

proa_cc_library(
    name = "target",
    srcs = ["target.cc"],
    hdrs = ["target.h"],
    deps = [
        "//ir/core:program",
        "//ir/rewrite:match",
        "//phi/core:device",
        "//phi/core:kernel_registry",
        "//phi/core:op",
        "//phi/core:shape_rule",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_test(
    name = "target_test",
    deps = [
        ":target",
        "//passes/lower",
        "//passes/testing:harness",
        "//phi/ops:linalg",
        "//phi/testing:tensors",
    ],
)
