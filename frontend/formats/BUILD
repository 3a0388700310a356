load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = [":__subpackages__"])

proa_cc_library(
    name = "lod",
    hdrs = ["lod.h"],
    visibility = [
        "//frontend:__subpackages__",
        "//tools/proa:__pkg__",
    ],
)

proa_cc_library(
    name = "model",
    srcs = [
        "find_model.cc",
        "model.cc",
    ],
    hdrs = ["model.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":model_summary",
        "//frontend/formats/io:byte_stream",
        "//frontend/formats/io:file_kind",
        "//frontend/formats/io:held_files",
        "//frontend/formats/legacy:file",
        "//frontend/formats/legacy:import",
        "//frontend/formats/pir:file",
        "//frontend/formats/pir:import",
        "//frontend/formats/pir:ops",
        "//frontend/formats/weights:pdiparams",
        "//ir/core:infer",
        "//ir/core:program",
        "//ir/core:verifier",
        "//ir/ops:builtin",
        "//ir/text:parser",
        "//phi/core:op_registry",
        "//phi/core:status",
        "//phi/ops:pieces",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "model_summary",
    hdrs = ["model_summary.h"],
    visibility = ["//visibility:public"],
    deps = ["//phi/core:tensor_meta"],
)

proa_cc_library(
    name = "arrays",
    srcs = ["arrays.cc"],
    hdrs = ["arrays.h"],
    deps = [
        "//ir/core:builder",
        "//ir/ops:arguments",
        "//ir/ops:control_flow",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "//phi/ops:array",
        "//phi/ops:manipulation",
        "@abseil-cpp//absl/container:flat_hash_set",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "columns",
    hdrs = ["columns.h"],
    deps = [
        ":saved_op",
        "//phi/core:status",
        "@abseil-cpp//absl/status:status",
    ],
)

proa_cc_library(
    name = "run_model",
    testonly = True,
    srcs = ["run_model.cc"],
    hdrs = ["run_model.h"],
    deps = [
        ":testing",
        "//frontend/inference",
        "//phi/core:status",
        "//phi/core:tensor",
        "@abseil-cpp//absl/status:statusor",
        "@googletest//:gtest",
    ],
)

proa_cc_library(
    name = "saved_op",
    srcs = ["saved_op.cc"],
    hdrs = ["saved_op.h"],
    deps = [
        "//frontend/formats/weights:tensor_desc",
        "//ir/ops:arguments",
        "//phi/core:attribute",
        "//phi/core:op",
        "//phi/core:status",
        "//phi/ops:creation",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "scope",
    hdrs = ["scope.h"],
    deps = [
        "//ir/core:program",
        "@abseil-cpp//absl/container:flat_hash_map",
    ],
)

proa_cc_library(
    name = "stand_ins",
    srcs = ["stand_ins.cc"],
    hdrs = ["stand_ins.h"],
    deps = [
        "//ir/core:builder",
        "//phi/core:dtype",
        "//phi/core:status",
        "//phi/ops:creation",
        "//phi/ops:elementwise",
        "//phi/ops:manipulation",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "testing",
    testonly = True,
    srcs = ["testing.cc"],
    hdrs = ["testing.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        ":model",
        "//frontend/formats/weights:tensor_desc",
        "//ir/ops:register",
        "//ir/text:parser",
        "//ir/text:printer",
        "//phi/core:op_registry",
        "//phi/core:tensor",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings:strings",
        "@googletest//:gtest",
    ],
)

proa_cc_test(
    name = "model_test",
    deps = [
        ":model",
        ":testing",
        "//phi/testing:tensors",
    ],
)

proa_cc_library(
    name = "export",
    srcs = ["export.cc"],
    hdrs = ["export.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":model",
        "//frontend/formats/io:write_file",
        "//frontend/formats/pir:paddle_forms",
        "//frontend/formats/pir:writer",
        "//frontend/formats/weights:tensor_desc",
        "//ir/core:program",
        "//passes/decompose",
        "//phi/core:status",
        "//phi/ops:rules",
        "@abseil-cpp//absl/container:flat_hash_set",
        "@abseil-cpp//absl/status:status",
        "@abseil-cpp//absl/strings:strings",
    ],
)
