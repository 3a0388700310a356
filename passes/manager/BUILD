load("//tools/build:cc.bzl", "proa_cc_library")

package(default_visibility = ["//visibility:public"])

proa_cc_library(
    name = "pass",
    hdrs = ["pass.h"],
    deps = [
        "//ir/core:program",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "pass_manager",
    srcs = ["pass_manager.cc"],
    hdrs = ["pass_manager.h"],
    deps = [
        ":pass",
        "//ir/core:infer",
        "//ir/core:program",
        "//ir/core:verifier",
        "//ir/text:printer",
        "//phi/core:status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
        "@re2",
    ],
)
