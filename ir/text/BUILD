load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//visibility:public"])

proa_cc_library(
    name = "dims",
    srcs = ["dims.cc"],
    hdrs = ["dims.h"],
    deps = [
        ":lexer",
        "//phi/core:dim",
        "//phi/core:status",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

proa_cc_library(
    name = "printer",
    srcs = ["printer.cc"],
    hdrs = ["printer.h"],
    deps = [
        ":dims",
        "//ir/core:program",
        "//phi/core:dim",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/functional:overload",
        "@abseil-cpp//absl/strings",
    ],
)

proa_cc_library(
    name = "parser",
    srcs = ["parser.cc"],
    hdrs = ["parser.h"],
    deps = [
        ":lexer",
        ":literals",
        ":printer",
        ":upgrade",
        "//ir/core:builder",
        "//ir/core:program",
        "//ir/core:verifier",
        "//ir/ops:arguments",
        "//ir/ops:builtin",
        "//phi/core:op_registry",
        "//phi/core:status",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

proa_cc_library(
    name = "lexer",
    srcs = ["lexer.cc"],
    hdrs = ["lexer.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//phi/core:status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "literals",
    srcs = ["literals.cc"],
    hdrs = ["literals.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":dims",
        ":lexer",
        "//ir/core:type",
        "//phi/core:attribute",
        "//phi/core:status",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

proa_cc_library(
    name = "upgrade",
    srcs = ["upgrade.cc"],
    hdrs = ["upgrade.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//phi/core:op_registry",
        "//phi/ops:optimizer",
        "@abseil-cpp//absl/strings",
    ],
)

proa_cc_test(
    name = "text_test",
    deps = [
        ":parser",
        ":printer",
        "//ir/ops:register",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings",
    ],
)
