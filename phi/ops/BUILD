load("//tools/build:cc.bzl", "proa_cc_library")
load("//tools/opgen:ops.bzl", "proa_op_library")
load(":families.bzl", "FAMILIES")

package(default_visibility = ["//visibility:public"])

exports_files([family + ".yaml" for family in FAMILIES])

# What a family's rules need beyond :rule_support.
RULE_DEPS = {
    "fused": [":chain"],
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
