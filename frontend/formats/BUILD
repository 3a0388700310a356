load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//visibility:private"])

proa_cc_library(
    name = "model",
    srcs = [
        "find_model.cc",
        "model.cc",
    ],
    hdrs = ["model.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":byte_stream",
        ":file_kind",
        ":held_files",
        ":legacy_file",
        ":legacy_import",
        ":model_summary",
        ":pdiparams",
        ":pir_file",
        ":pir_import",
        ":pir_ops",
        "//ir/core:infer",
        "//ir/core:program",
        "//ir/core:verifier",
        "//ir/ops:builtin",
        "//ir/text:parser",
        "//phi/core:op_registry",
        "//phi/core:status",
        "//phi/ops:pieces",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:str_format",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "npy",
    srcs = ["npy.cc"],
    hdrs = ["npy.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":byte_stream",
        ":file_kind",
        ":write_file",
        "//phi/core:status",
        "//phi/core:tensor",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:strings",
        "@re2",
    ],
)

proa_cc_library(
    name = "model_summary",
    hdrs = ["model_summary.h"],
    visibility = ["//visibility:public"],
    deps = ["//phi/core:tensor_meta"],
)

proa_cc_library(
    name = "byte_stream",
    srcs = ["byte_stream.cc"],
    hdrs = ["byte_stream.h"],
    deps = [
        "//phi/core:status",
        "//phi/core:tensor",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "held_files",
    srcs = ["held_files.cc"],
    hdrs = ["held_files.h"],
    visibility = ["//frontend/inference:__pkg__"],
    deps = [
        ":byte_stream",
        "//phi/core:status",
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
    name = "file_kind",
    srcs = ["file_kind.cc"],
    hdrs = ["file_kind.h"],
    deps = ["@abseil-cpp//absl/strings:strings"],
)

proa_cc_library(
    name = "legacy_compositions",
    srcs = ["legacy_compositions.cc"],
    hdrs = ["legacy_compositions.h"],
    deps = [
        ":legacy_translator",
        "//phi/core:status",
        "//phi/ops:activation",
        "//phi/ops:broadcast",
        "//phi/ops:composite",
        "//phi/ops:creation",
        "//phi/ops:elementwise",
        "//phi/ops:indexing",
        "//phi/ops:linalg",
        "//phi/ops:manipulation",
        "//phi/ops:reduce",
        "//phi/ops:selection",
        "//phi/ops:sequence",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "legacy_file",
    srcs = ["legacy_file.cc"],
    hdrs = ["legacy_file.h"],
    deps = [
        ":saved_op",
        ":tensor_desc",
        ":wire",
        "//ir/core:program",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "legacy_flow",
    srcs = ["legacy_flow.cc"],
    hdrs = ["legacy_flow.h"],
    deps = [
        ":legacy_file",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/container:flat_hash_set",
    ],
)

proa_cc_library(
    name = "legacy_import",
    srcs = ["legacy_import.cc"],
    hdrs = ["legacy_import.h"],
    deps = [
        ":columns",
        ":legacy_file",
        ":legacy_flow",
        ":legacy_ops",
        ":legacy_translator",
        ":model_summary",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//ir/ops:control_flow",
        "//phi/core:op_registry",
        "//phi/core:status",
        "//phi/ops:creation",
        "//phi/ops:elementwise",
        "@abseil-cpp//absl/container:flat_hash_set",
        "@abseil-cpp//absl/status:status",
    ],
)

proa_cc_library(
    name = "legacy_ops",
    srcs = ["legacy_ops.cc"],
    hdrs = ["legacy_ops.h"],
    deps = [
        ":legacy_compositions",
        ":legacy_translator",
        "//phi/core:op_registry",
        "//phi/core:status",
        "//phi/ops:manipulation",
        "@abseil-cpp//absl/functional:overload",
    ],
)

proa_cc_library(
    name = "legacy_translator",
    srcs = ["legacy_translator.cc"],
    hdrs = ["legacy_translator.h"],
    deps = [
        ":legacy_file",
        ":scope",
        ":tensor_desc",
        "//ir/core:builder",
        "//ir/ops:arguments",
        "//ir/ops:builtin",
        "//phi/core:status",
        "//phi/ops:manipulation",
        "@abseil-cpp//absl/status:status",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "pdiparams",
    srcs = ["pdiparams.cc"],
    hdrs = ["pdiparams.h"],
    deps = [
        ":byte_stream",
        ":file_kind",
        ":tensor_desc",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//phi/core:status",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status:status",
    ],
)

proa_cc_library(
    name = "pir_file",
    srcs = ["pir_file.cc"],
    hdrs = ["pir_file.h"],
    deps = [
        ":saved_op",
        "//ir/core:program",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:strings",
        "@simdjson",
    ],
)

proa_cc_library(
    name = "pir_import",
    srcs = ["pir_import.cc"],
    hdrs = ["pir_import.h"],
    deps = [
        ":columns",
        ":pir_file",
        ":pir_ops",
        ":scope",
        "//ir/core:program",
        "//ir/ops:arguments",
        "//ir/ops:builtin",
        "//ir/ops:control_flow",
        "//phi/core:op_registry",
        "//phi/core:status",
        "//phi/ops:elementwise",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/container:flat_hash_set",
        "@abseil-cpp//absl/status:status",
    ],
)

proa_cc_library(
    name = "pir_ops",
    srcs = ["pir_ops.cc"],
    hdrs = ["pir_ops.h"],
    deps = [
        ":model_summary",
        ":pir_file",
        "//ir/ops:builtin",
        "//phi/core:op_registry",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "saved_op",
    srcs = ["saved_op.cc"],
    hdrs = ["saved_op.h"],
    deps = [
        ":tensor_desc",
        "//ir/ops:arguments",
        "//phi/core:attribute",
        "//phi/core:op",
        "//phi/core:status",
        "//phi/ops:creation",
        "@abseil-cpp//absl/status:statusor",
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
    name = "tensor_desc",
    srcs = ["tensor_desc.cc"],
    hdrs = ["tensor_desc.h"],
    deps = [
        ":wire",
        "//phi/core:status",
        "//phi/core:tensor",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "wire",
    srcs = ["wire.cc"],
    hdrs = ["wire.h"],
    visibility = ["//tools/fuzz:__pkg__"],
    deps = [
        "//phi/core:status",
        "@abseil-cpp//absl/status:status",
    ],
)

proa_cc_library(
    name = "write_file",
    srcs = ["write_file.cc"],
    hdrs = ["write_file.h"],
    visibility = [
        "//frontend/python:__pkg__",
        "//tools/proa:__pkg__",
    ],
    deps = [
        "//phi/core:status",
        "@abseil-cpp//absl/cleanup:cleanup",
        "@abseil-cpp//absl/status:status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:cord",
        "@abseil-cpp//absl/strings:strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_test(
    name = "write_file_test",
    deps = [
        ":testing",
        ":write_file",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "testing",
    testonly = True,
    srcs = ["testing.cc"],
    hdrs = ["testing.h"],
    visibility = ["//tools/fuzz:__pkg__"],
    deps = [
        ":model",
        ":tensor_desc",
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
    name = "legacy_test",
    deps = [
        ":model",
        ":testing",
        "//phi/ops:random",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings:strings",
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

proa_cc_test(
    name = "npy_test",
    linkopts = ["-pthread"],
    deps = [
        ":npy",
        ":testing",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_test(
    name = "pir_test",
    deps = [
        ":model",
        ":testing",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "export",
    srcs = ["export.cc"],
    hdrs = ["export.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":model",
        ":paddle_forms",
        ":pir_writer",
        ":tensor_desc",
        ":write_file",
        "//ir/core:program",
        "//passes/decompose",
        "//phi/core:status",
        "//phi/ops:rules",
        "@abseil-cpp//absl/container:flat_hash_set",
        "@abseil-cpp//absl/status:status",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "pir_writer",
    srcs = ["pir_writer.cc"],
    hdrs = ["pir_writer.h"],
    deps = [
        "//ir/core:program",
        "//ir/ops:builtin",
        "//ir/ops:control_flow",
        "//phi/core:status",
        "//phi/ops:creation",
        "//phi/ops:emitter",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/container:flat_hash_set",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:str_format",
        "@abseil-cpp//absl/strings:strings",
        "@simdjson",
    ],
)

proa_cc_library(
    name = "paddle_forms",
    srcs = ["paddle_forms.cc"],
    hdrs = ["paddle_forms.h"],
    deps = [
        "//ir/core:program",
        "//ir/ops:broadcast",
        "//ir/ops:composite",
        "//ir/ops:creation",
        "//ir/ops:elementwise",
        "//ir/ops:manipulation",
        "//ir/ops:random",
        "//ir/ops:resample",
        "//ir/ops:selection",
        "//ir/rewrite:match",
        "//ir/rewrite:rewriter",
        "//phi/core:status",
        "@abseil-cpp//absl/status:status",
    ],
)
