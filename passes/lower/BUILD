load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//visibility:public"])

proa_cc_library(
    name = "lower",
    srcs = ["lower.cc"],
    hdrs = ["lower.h"],
    deps = [
        ":flatten",
        "//ir/core:program",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/runtime:plan",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "flatten",
    srcs = ["flatten.cc"],
    hdrs = ["flatten.h"],
    visibility = ["//passes:__subpackages__"],
    deps = [
        ":segments",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//ir/ops:control_flow",
        "//passes/simplify:parameters",
        "//phi/core:status",
        "//phi/runtime:plan",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "segments",
    srcs = ["segments.cc"],
    hdrs = ["segments.h"],
    visibility = ["//passes:__subpackages__"],
    deps = [
        "//phi/runtime:plan",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/container:flat_hash_set",
    ],
)

proa_cc_test(
    name = "lower_test",
    deps = [
        ":lower",
        "//ir/ops:register",
        "//passes/testing:harness",
        "//phi/ops:indexing",
        "//phi/ops:linalg",
        "//phi/runtime:executor",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings:strings",
    ],
)
