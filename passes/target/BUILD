load("//tools/build:cc.bzl", "proa_cc_library")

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
