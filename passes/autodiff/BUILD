load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//:__subpackages__"])

proa_cc_library(
    name = "autodiff",
    srcs = [
        "activity.cc",
        "captures.cc",
        "gradient_table.cc",
        "gradients.cc",
        "region_residuals.cc",
        "reverse.cc",
        "split.cc",
        "stack.cc",
    ],
    hdrs = [
        "activity.h",
        "captures.h",
        "gradient_table.h",
        "gradients.h",
        "region_residuals.h",
        "reverse.h",
        "split.h",
        "stack.h",
    ],
    implementation_deps = ["//phi/ops:widening"],
    deps = [
        ":detach",
        ":ir_emitter",
        "//ir/core:builder",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//ir/ops:control_flow",
        "//ir/rewrite:copier",
        "//ir/rewrite:match",
        "//ir/rewrite:rewriter",
        "//passes/decompose:checking_emitter",
        "//passes/decompose:expand",
        "//passes/simplify:dead_code",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "//phi/ops:creation",
        "//phi/ops:emitter",
        "//phi/ops:math",
        "//phi/ops:rules",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/container:flat_hash_set",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "detach",
    srcs = ["detach.cc"],
    hdrs = ["detach.h"],
    deps = [
        "//ir/core:infer",
        "//ir/core:program",
        "//phi/core:op",
        "//phi/core:status",
    ],
)

proa_cc_library(
    name = "ir_emitter",
    srcs = ["ir_emitter.cc"],
    hdrs = ["ir_emitter.h"],
    deps = [
        "//ir/core:builder",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//ir/rewrite:match",
        "//phi/core:limits",
        "//phi/core:status",
        "//phi/ops:creation",
        "//phi/ops:emitter",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_test(
    name = "autodiff_test",
    deps = [
        ":autodiff",
        "//ir/core:verifier",
        "//ir/ops:builtin",
        "//passes:training",
        "//passes/testing:harness",
        "//phi/ops:gradients",
        "//phi/ops:register",
        "//phi/runtime:executor",
        "//phi/testing:tensors",
    ],
)
