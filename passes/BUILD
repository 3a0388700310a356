load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//visibility:public"])

proa_cc_library(
    name = "pipeline",
    srcs = ["pipeline.cc"],
    hdrs = ["pipeline.h"],
    implementation_deps = ["//passes/decompose:widen"],
    deps = [
        "//ir/core:program",
        "//passes/decompose",
        "//passes/fuse",
        "//passes/layout:channels_last",
        "//passes/lower",
        "//passes/lower:flatten",
        "//passes/lower:placement",
        "//passes/manager:pass",
        "//passes/manager:pass_manager",
        "//passes/precision",
        "//passes/simplify",
        "//passes/simplify:canonicalize",
        "//passes/simplify:cse",
        "//passes/simplify:dead_code",
        "//passes/simplify:fold_constants",
        "//passes/simplify:hoist_invariants",
        "//passes/simplify:parameters",
        "//passes/simplify:permutation",
        "//passes/target",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/runtime:plan",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "training",
    srcs = ["training.cc"],
    hdrs = ["training.h"],
    deps = [
        "//ir/core:program",
        "//passes/autodiff:detach",
        "//passes/decompose",
        "//passes/fuse",
        "//passes/lower",
        "//passes/manager:pass",
        "//passes/manager:pass_manager",
        "//passes/simplify",
        "//passes/simplify:dead_code",
        "//passes/simplify:permutation",
        "//passes/target",
        "//phi/core:kernel_registry",
        "//phi/core:status",
        "//phi/ops:rules",
        "//phi/runtime:plan",
        "@abseil-cpp//absl/status:statusor",
    ],
)

cc_library(
    name = "passes",
    deps = [
        ":pipeline",
        "//passes/lower",
        "//passes/manager:pass_manager",
    ],
)

proa_cc_test(
    name = "pipeline_test",
    deps = [
        ":pipeline",
        "//ir/ops:builtin",
        "//passes/testing:harness",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings",
    ],
)
