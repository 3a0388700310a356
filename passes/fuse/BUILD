load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//:__subpackages__"])

proa_cc_library(
    name = "fuse",
    srcs = [
        "attention.cc",
        "branches.cc",
        "chains.cc",
        "channel_mean.cc",
        "channel_ops.cc",
        "concat_conv.cc",
        "fold_affine.cc",
        "padding.cc",
        "residual_norm.cc",
        "separable.cc",
        "upsampling.cc",
    ],
    hdrs = ["fuse.h"],
    deps = [
        ":affine",
        ":attention_match",
        ":conv_match",
        ":expression",
        ":linear",
        ":numbers",
        "//ir/ops:activation",
        "//ir/ops:builtin",
        "//ir/ops:conv",
        "//ir/ops:elementwise",
        "//ir/ops:fused",
        "//ir/ops:linalg",
        "//ir/ops:manipulation",
        "//ir/ops:norm",
        "//ir/ops:resize",
        "//ir/rewrite:match",
        "//ir/rewrite:matcher",
        "//ir/rewrite:rewriter",
        "//passes/manager:pass",
        "//passes/target",
        "//phi/core:status",
        "//phi/ops:compare",
        "//phi/ops:elementwise",
        "//phi/ops:fused",
        "//phi/ops:pool",
        "//phi/ops:reciprocal",
        "//phi/ops:reduce",
        "//phi/ops:window",
    ],
)

proa_cc_library(
    name = "attention_match",
    srcs = ["attention_match.cc"],
    hdrs = ["attention_match.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//ir/core:program",
        "//ir/ops:activation",
        "//ir/ops:creation",
        "//ir/ops:elementwise",
        "//ir/ops:indexing",
        "//ir/ops:linalg",
        "//ir/ops:manipulation",
        "//ir/rewrite:match",
        "//ir/rewrite:matcher",
        "//passes/simplify:permutation",
    ],
)

proa_cc_library(
    name = "expression",
    srcs = ["expression.cc"],
    hdrs = ["expression.h"],
    deps = [
        "//ir/core:program",
        "//ir/rewrite:match",
        "//phi/ops:fused",
        "//phi/ops:reciprocal",
    ],
)

proa_cc_library(
    name = "numbers",
    hdrs = ["numbers.h"],
    deps = [
        "//phi/core:tensor",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "linear",
    srcs = ["linear.cc"],
    hdrs = ["linear.h"],
    deps = [
        ":expression",
        "//ir/core:builder",
        "//ir/core:program",
        "//ir/ops:arguments",
        "//ir/rewrite:match",
        "//passes/target",
        "//phi/core:status",
        "//phi/ops:conv",
        "//phi/ops:fused",
        "//phi/ops:linalg",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "conv_match",
    srcs = ["conv_match.cc"],
    hdrs = ["conv_match.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":linear",
        "//ir/core:program",
        "//ir/ops:arguments",
        "//ir/rewrite:match",
        "//ir/rewrite:rewriter",
        "//passes/target",
        "//phi/core:status",
        "//phi/ops:fused",
        "//phi/ops:manipulation",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_test(
    name = "fuse_test",
    deps = [
        ":fuse",
        "//passes/testing:harness",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_test(
    name = "blocks_test",
    deps = [
        "//passes:pipeline",
        "//passes/testing:harness",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_test(
    name = "attention_test",
    deps = [
        "//passes:pipeline",
        "//passes/testing:harness",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_test(
    name = "convolutions_test",
    deps = [
        ":fuse",
        "//passes:pipeline",
        "//passes/testing:harness",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "affine",
    srcs = ["affine.cc"],
    hdrs = ["affine.h"],
    deps = [
        ":expression",
        ":numbers",
        "//ir/core:program",
        "//ir/rewrite:match",
        "//phi/ops:reciprocal",
    ],
)
