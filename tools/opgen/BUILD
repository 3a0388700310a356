load("//tools/build:cc.bzl", "proa_cc_binary", "proa_cc_library", "proa_cc_test")

proa_cc_library(
    name = "schema",
    srcs = ["schema.cc"],
    hdrs = ["schema.h"],
    deps = [
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:str_format",
        "@abseil-cpp//absl/strings:strings",
        "@yaml-cpp//:yaml-cpp",
    ],
)

proa_cc_library(
    name = "emit",
    srcs = [
        "emit_definitions.cc",
        "emit_ir.cc",
        "emit_lists.cc",
        "emit_math.cc",
        "emit_reference.cc",
    ],
    hdrs = ["emit.h"],
    deps = [
        ":schema",
        "//ir/core:op_view",
        "//ir/ops:arguments",
        "//phi/core:kernel_registry",
        "//phi/core:op",
        "//phi/core:op_registry",
        "//phi/kernels/reference",
        "//phi/ops:register",
        "//phi/ops:shared_rules",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_binary(
    name = "opgen",
    srcs = ["main.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":emit",
        ":schema",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_test(
    name = "schema_test",
    deps = [
        ":schema",
        "@abseil-cpp//absl/strings:strings",
    ],
)
