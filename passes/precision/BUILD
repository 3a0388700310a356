load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//:__subpackages__"])

proa_cc_library(
    name = "precision",
    srcs = [
        "bfloat16.cc",
        "conversions.cc",
        "integers.cc",
        "weight_matrix.cc",
    ],
    hdrs = [
        "conversions.h",
        "precision.h",
        "weight_matrix.h",
    ],
    deps = [
        "//ir/core:builder",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//ir/ops:fused",
        "//ir/rewrite:match",
        "//ir/rewrite:rewriter",
        "//passes/fuse",
        "//passes/fuse:affine",
        "//passes/fuse:expression",
        "//passes/fuse:linear",
        "//passes/manager:pass",
        "//passes/simplify:cse",
        "//passes/simplify:dead_code",
        "//passes/simplify:permutation",
        "//passes/target",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/ops:fused",
        "//phi/ops:manipulation",
        "//phi/ops:pool",
        "//phi/ops:quantization",
        "//phi/ops:resize",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_test(
    name = "precision_test",
    deps = [
        "//ir/text:printer",
        "//passes:pipeline",
        "//passes/manager:pass_manager",
        "//passes/testing:harness",
        "//phi/testing:taped_emitter",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings",
    ],
)
