load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//:__subpackages__"])

proa_cc_library(
    name = "decompose",
    srcs = ["decompose.cc"],
    hdrs = ["decompose.h"],
    deps = [
        ":expand",
        "//ir/core:infer",
        "//passes/autodiff:ir_emitter",
        "//passes/manager:pass",
        "//passes/simplify:dead_code",
        "//passes/simplify:permutation",
        "//phi/core:status",
        "//phi/ops:rules",
        "@abseil-cpp//absl/strings:strings",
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
        "//passes/testing:harness",
        "//phi/ops:gradients",
        "//phi/ops:register",
        "//phi/testing:tensors",
    ],
)

proa_cc_library(
    name = "has_kernel",
    srcs = ["has_kernel.cc"],
    hdrs = ["has_kernel.h"],
    deps = [
        "//ir/core:program",
        "//ir/rewrite:match",
        "//phi/core:kernel_registry",
        "@abseil-cpp//absl/types:span",
    ],
)
