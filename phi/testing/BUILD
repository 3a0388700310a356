load("//tools/build:cc.bzl", "proa_cc_library")

package(
    default_testonly = True,
    default_visibility = ["//:__subpackages__"],
)

proa_cc_library(
    name = "tensors",
    srcs = ["tensors.cc"],
    hdrs = ["tensors.h"],
    deps = [
        "//phi/core:tensor",
        "@abseil-cpp//absl/status:statusor",
        "@googletest//:gtest",
    ],
)

proa_cc_library(
    name = "run_op",
    srcs = ["run_op.cc"],
    hdrs = ["run_op.h"],
    deps = [
        ":tensors",
        "//phi/core:evaluate",
        "//phi/core:kernel_registry",
        "//phi/core:op",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/core:tensor",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:strings",
        "@googletest//:gtest",
    ],
)
