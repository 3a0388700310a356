load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//:__subpackages__"])

proa_cc_library(
    name = "decompose",
    srcs = ["decompose.cc"],
    hdrs = ["decompose.h"],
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
