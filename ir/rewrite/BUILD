load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//visibility:public"])

proa_cc_library(
    name = "copier",
    srcs = ["copier.cc"],
    hdrs = ["copier.h"],
    deps = [
        "//ir/core:builder",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//phi/core:status",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "match",
    srcs = ["match.cc"],
    hdrs = ["match.h"],
    deps = [
        "//ir/core:program",
        "//ir/ops:builtin",
        "//phi/core:tensor",
    ],
)

proa_cc_library(
    name = "matcher",
    srcs = ["matcher.cc"],
    hdrs = ["matcher.h"],
    deps = [
        ":match",
        "//ir/core:program",
        "//phi/core:op",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_test(
    name = "matcher_test",
    deps = [
        ":matcher",
        "//ir/ops:activation",
        "//ir/ops:elementwise",
        "//ir/ops:norm",
        "//ir/ops:register",
        "//ir/text:parser",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings",
    ],
)

proa_cc_library(
    name = "rewriter",
    srcs = ["rewriter.cc"],
    hdrs = ["rewriter.h"],
    deps = [
        "//ir/core:builder",
        "//ir/core:infer",
        "//ir/core:program",
        "//phi/core:status",
        "@abseil-cpp//absl/container:flat_hash_set",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_test(
    name = "rewriter_test",
    deps = [
        ":rewriter",
        "//ir/ops:activation",
        "//ir/ops:register",
        "//ir/text:parser",
        "//ir/text:printer",
        "//phi/testing:tensors",
    ],
)
