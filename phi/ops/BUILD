load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")
load("//tools/opgen:ops.bzl", "proa_op_library")
load(":families.bzl", "FAMILIES")

package(default_visibility = ["//visibility:public"])

exports_files([family + ".yaml" for family in FAMILIES])

# What a family's rules need beyond :rule_support.
RULE_DEPS = {
    "creation": [":contents"],
    "elementwise": [":contents"],
    "indexing": [
        ":axes",
        ":slice_range",
    ],
    "manipulation": [
        ":axes",
        ":contents",
        ":reshape",
    ],
    "reduce": [":axes"],
    "conv": [":window"],
    "fused": [
        ":chain",
        ":matmul_dims",
        ":window",
    ],
    "linalg": [":matmul_dims"],
    "recurrent": [":rnn_spec"],
    "resample": [
        ":resize",
        ":window",
        "@abseil-cpp//absl/strings",
    ],
}

[
    proa_op_library(
        name = family,
        srcs = [family + ".cc"],
        include_prefix = "proa",
        namespace = "proa::phi",
        yaml = family + ".yaml",
        deps = RULE_DEPS.get(family, []),
    )
    for family in FAMILIES
]

proa_cc_library(
    name = "register",
    srcs = ["register.cc"],
    hdrs = ["register.h"],
    deps = FAMILIES + ["//phi/core:op_registry"],
)

# What generated code, and any shape rule, may use.
cc_library(
    name = "rule_support",
    deps = [
        ":shared_rules",
        "//phi/core:op",
        "//phi/core:op_registry",
        "//phi/core:shape_rule",
        "//phi/core:status",
    ],
)

proa_cc_library(
    name = "shared_rules",
    srcs = ["shared_rules.cc"],
    hdrs = ["shared_rules.h"],
    deps = [
        "//phi/core:shape_rule",
        "//phi/core:status",
        "@abseil-cpp//absl/status:status",
    ],
)

proa_cc_library(
    name = "chain",
    srcs = ["chain.cc"],
    hdrs = ["chain.h"],
    deps = [
        ":activation",
        ":elementwise",
        "//phi/core:op",
        "//phi/core:status",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:str_format",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "window",
    srcs = ["window.cc"],
    hdrs = ["window.h"],
    deps = [
        "//phi/core:dim",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "resize",
    srcs = ["resize.cc"],
    hdrs = ["resize.h"],
    deps = [
        ":window",
        "//phi/core:dim",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "matmul_dims",
    srcs = ["matmul_dims.cc"],
    hdrs = ["matmul_dims.h"],
    deps = [
        "//phi/core:dim",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "rnn_spec",
    srcs = ["rnn_spec.cc"],
    hdrs = ["rnn_spec.h"],
    deps = [
        "//phi/core:status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "axes",
    srcs = ["axes.cc"],
    hdrs = ["axes.h"],
    visibility = ["//phi:__subpackages__"],
    deps = [
        "//phi/core:dim",
        "//phi/core:shape_rule",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "contents",
    srcs = ["contents.cc"],
    hdrs = ["contents.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//phi/core:dim",
        "//phi/core:dtype",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "reshape",
    srcs = ["reshape.cc"],
    hdrs = ["reshape.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//phi/core:dim",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "slice_range",
    srcs = ["slice_range.cc"],
    hdrs = ["slice_range.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//phi/core:status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_test(
    name = "chain_test",
    deps = [
        ":activation",
        ":chain",
        ":elementwise",
        "//phi/testing:tensors",
    ],
)
