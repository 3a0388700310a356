load("//tools/build:cc.bzl", "proa_cc_binary", "proa_cc_library")
load("//tools/build:pytest.bzl", "proa_py_test")

package(default_visibility = ["//visibility:private"])

proa_cc_binary(
    name = "proa",
    srcs = ["main.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":command_line",
        ":report",
        "@abseil-cpp//absl/status:status",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_py_test(
    name = "proa_test",
    data = [":proa"],
)

proa_py_test(
    name = "quantize_test",
    data = [":proa"],
)

# Unoptimized, since CLI11 runs once and takes long to compile.
proa_cc_library(
    name = "command_line",
    srcs = ["command_line.cc"],
    hdrs = ["command_line.h"],
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    deps = [
        ":bench",
        ":inspect",
        ":opt",
        ":quantize",
        ":run",
        ":suggest",
        "//frontend/inference:version",
        "//frontend/quantize",
        "//passes:pipeline",
        "//phi/core:status",
        "//phi/core:thread_pool",
        "@abseil-cpp//absl/status:status",
        "@abseil-cpp//absl/strings:strings",
        "@cli11",
    ],
)

proa_cc_library(
    name = "bench",
    srcs = ["bench.cc"],
    hdrs = ["bench.h"],
    deps = [
        ":profile",
        ":report",
        ":session",
        ":trace",
        "//frontend/formats/io:write_file",
        "//phi/core:status",
        "@abseil-cpp//absl/status:status",
        "@abseil-cpp//absl/strings:str_format",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "inspect",
    srcs = ["inspect.cc"],
    hdrs = ["inspect.h"],
    deps = [
        ":report",
        "//frontend/formats:model",
        "//frontend/inference:loader",
        "//ir/ops:register",
        "//phi/core:status",
        "@abseil-cpp//absl/status:status",
        "@abseil-cpp//absl/strings:str_format",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "opt",
    srcs = ["opt.cc"],
    hdrs = ["opt.h"],
    deps = [
        ":drawing",
        ":report",
        ":suggest",
        "//frontend/formats:model",
        "//frontend/formats/io:write_file",
        "//frontend/inference:loader",
        "//ir/ops:register",
        "//ir/text:printer",
        "//passes:pipeline",
        "//passes/manager:pass_manager",
        "//passes/simplify:parameters",
        "//phi/core:status",
        "@abseil-cpp//absl/status:status",
        "@abseil-cpp//absl/strings:strings",
        "@re2",
    ],
)

proa_cc_library(
    name = "profile",
    srcs = ["profile.cc"],
    hdrs = ["profile.h"],
    deps = [
        ":json",
        ":report",
        ":work",
        "//phi/runtime:executor",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/strings:str_format",
        "@abseil-cpp//absl/strings:strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "report",
    srcs = ["report.cc"],
    hdrs = ["report.h"],
    deps = [
        ":json",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/strings:str_format",
        "@abseil-cpp//absl/strings:strings",
        "@simdjson",
    ],
)

proa_cc_library(
    name = "run",
    srcs = ["run.cc"],
    hdrs = ["run.h"],
    deps = [
        ":report",
        ":session",
        "//frontend/formats:lod",
        "//frontend/formats/weights:npy",
        "//phi/core:status",
        "@abseil-cpp//absl/status:status",
        "@abseil-cpp//absl/strings:str_format",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "session",
    srcs = ["session.cc"],
    hdrs = ["session.h"],
    deps = [
        ":report",
        ":suggest",
        "//frontend/formats/weights:npy",
        "//frontend/inference:compiled_model",
        "//frontend/inference:config",
        "//frontend/inference:loader",
        "//phi/core:status",
        "//phi/core:tensor",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "trace",
    srcs = ["trace.cc"],
    hdrs = ["trace.h"],
    deps = [
        ":report",
        ":work",
        "//phi/runtime:kernel_call",
        "@abseil-cpp//absl/strings:strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "work",
    srcs = ["work.cc"],
    hdrs = ["work.h"],
    deps = [
        "//phi/ops:conv",
        "//phi/ops:fused",
        "//phi/ops:linalg",
        "//phi/ops:recurrent",
        "//phi/ops:window",
        "//phi/runtime:kernel_call",
    ],
)

proa_cc_library(
    name = "drawing",
    srcs = ["drawing.cc"],
    hdrs = ["drawing.h"],
    deps = [
        ":report",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//ir/text:printer",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "json",
    srcs = ["json.cc"],
    hdrs = ["json.h"],
    deps = [
        "@abseil-cpp//absl/strings:strings",
        "@abseil-cpp//absl/types:span",
        "@simdjson",
    ],
)

proa_cc_library(
    name = "suggest",
    srcs = ["suggest.cc"],
    hdrs = ["suggest.h"],
    deps = [
        "@abseil-cpp//absl/strings:strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "quantize",
    srcs = ["quantize.cc"],
    hdrs = ["quantize.h"],
    deps = [
        ":json",
        ":report",
        "//frontend/formats/weights:npy",
        "//frontend/formats/weights:npz",
        "//frontend/quantize",
        "//phi/core:status",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
)
