load("//tools/build:cc.bzl", "proa_cc_binary", "proa_cc_library", "proa_cc_test")

exports_files(["method_stubs.py"])

proa_cc_library(
    name = "schema",
    srcs = [
        "python_schema.cc",
        "schema.cc",
    ],
    hdrs = [
        "python_function.h",
        "python_schema.h",
        "schema.h",
        "yaml_nodes.h",
    ],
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
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "emit_python",
    srcs = [
        "emit_op_table.cc",
        "emit_python.cc",
    ],
    hdrs = ["emit_python.h"],
    deps = [
        ":schema",
        "@abseil-cpp//absl/status:statusor",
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
        ":emit_python",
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

proa_cc_test(
    name = "emit_python_test",
    deps = [
        ":emit_python",
        ":schema",
        "@abseil-cpp//absl/strings",
    ],
)
