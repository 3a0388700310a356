load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//:__subpackages__"])

proa_cc_library(
    name = "decompose",
    srcs = ["decompose.cc"],
    hdrs = ["decompose.h"],
    implementation_deps = [":widen"],
    deps = [
        ":checking_emitter",
        ":expand",
        "//ir/core:infer",
        "//ir/ops:builtin",
        "//ir/rewrite:rewriter",
        "//passes/autodiff:ir_emitter",
        "//passes/manager:pass",
        "//passes/simplify",
        "//passes/simplify:dead_code",
        "//passes/simplify:permutation",
        "//passes/target",
        "//phi/core:status",
        "//phi/ops:rules",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
)

proa_cc_library(
    name = "expand",
    srcs = ["expand.cc"],
    hdrs = ["expand.h"],
    implementation_deps = ["//phi/ops:widening"],
    deps = [
        "//ir/core:program",
        "//ir/ops:builtin",
        "//ir/rewrite:rewriter",
        "//passes/autodiff:ir_emitter",
        "//phi/core:status",
        "//phi/ops:rules",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_test(
    name = "decompose_test",
    deps = [
        ":decompose",
        "//ir/ops:register",
        "//passes/testing:harness",
        "//phi/ops:gradients",
        "//phi/ops:register",
        "//phi/testing:tensors",
    ],
)

proa_cc_library(
    name = "checking_emitter",
    srcs = ["checking_emitter.cc"],
    hdrs = ["checking_emitter.h"],
    deps = [
        "//ir/core:builder",
        "//ir/core:program",
        "//passes/autodiff:ir_emitter",
        "//phi/ops:math",
        "//phi/ops:math_arguments",
    ],
)

proa_cc_test(
    name = "composites_test",
    deps = [
        "//passes:pipeline",
        "//passes/testing:harness",
        "//phi/ops:activation",
        "//phi/ops:evaluator",
        "//phi/ops:recurrent",
        "//phi/runtime:executor",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings",
    ],
)

proa_cc_library(
    name = "widen",
    srcs = ["widen.cc"],
    hdrs = ["widen.h"],
    implementation_deps = [
        ":expand",
        "//ir/core:builder",
        "//ir/core:infer",
        "//ir/ops:builtin",
        "//ir/rewrite:match",
        "//passes/autodiff:ir_emitter",
        "//passes/simplify:cse",
        "//passes/simplify:dead_code",
        "//phi/core:evaluate",
        "//phi/core:status",
        "//phi/ops:elementwise",
        "//phi/ops:widening",
    ],
    deps = [
        "//ir/core:program",
        "//passes/manager:pass",
        "//passes/target",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_test(
    name = "widen_test",
    deps = [
        ":widen",
        "//passes:pipeline",
        "//passes/testing:harness",
        "//phi/core:evaluate",
        "//phi/ops:elementwise",
        "//phi/runtime:executor",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings",
    ],
)
