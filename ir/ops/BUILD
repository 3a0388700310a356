load("//phi/ops:families.bzl", "FAMILIES")
load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")
load("//tools/opgen:ops.bzl", "proa_ir_op_library")

package(default_visibility = ["//visibility:public"])

[
    proa_ir_op_library(
        name = family,
        include_prefix = "proa",
        namespace = "proa::ir",
        ops = "//phi/ops:" + family,
        ops_header = "proa/phi/ops/%s_ops.h" % family,
        ops_namespace = "proa::phi",
        yaml = "//phi/ops:%s/ops.yaml" % family,
    )
    for family in FAMILIES
]

proa_cc_library(
    name = "arguments",
    srcs = ["arguments.cc"],
    hdrs = ["arguments.h"],
    deps = [
        ":builtin",
        "//ir/core:builder",
        "//phi/core:scalar",
        "//phi/core:status",
        "//phi/ops:creation",
        "//phi/ops:literal",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "builtin",
    srcs = ["builtin.cc"],
    hdrs = ["builtin.h"],
    deps = [
        "//ir/core:infer",
        "//ir/core:op_view",
        "//phi/core:op_registry",
        "//phi/core:status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "control_flow",
    srcs = ["control_flow.cc"],
    hdrs = ["control_flow.h"],
    deps = [
        "//ir/core:infer",
        "//ir/core:op_view",
        "//phi/core:op_registry",
        "//phi/core:status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "register",
    srcs = ["register.cc"],
    hdrs = ["register.h"],
    deps = [
        ":builtin",
        ":control_flow",
        "//phi/core:op_registry",
        "//phi/ops:register",
        "@abseil-cpp//absl/base:no_destructor",
    ],
)

proa_cc_test(
    name = "builders_test",
    deps = [
        ":activation",
        ":builtin",
        ":compare",
        ":control_flow",
        ":elementwise",
        ":manipulation",
        "//ir/core:verifier",
        "//ir/text:printer",
        "//phi/ops:creation",
        "//phi/testing:tensors",
    ],
)
