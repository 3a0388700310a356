load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//frontend/formats:__subpackages__"])

proa_cc_library(
    name = "arrays",
    srcs = ["arrays.cc"],
    hdrs = ["arrays.h"],
    deps = [
        ":compositions",
        ":file",
        ":translator",
        "//frontend/formats:arrays",
        "//phi/core:status",
        "//phi/ops:array",
        "@abseil-cpp//absl/status",
    ],
)

proa_cc_library(
    name = "compositions",
    srcs = ["compositions.cc"],
    hdrs = ["compositions.h"],
    deps = [
        ":old_nms",
        ":translator",
        "//phi/core:status",
        "//phi/ops:activation",
        "//phi/ops:creation",
        "//phi/ops:elementwise",
        "//phi/ops:indexing",
        "//phi/ops:linalg",
        "//phi/ops:manipulation",
        "//phi/ops:reduce",
        "@abseil-cpp//absl/strings",
    ],
)

proa_cc_library(
    name = "file",
    srcs = ["file.cc"],
    hdrs = ["file.h"],
    deps = [
        "//frontend/formats:saved_op",
        "//frontend/formats/io:wire",
        "//frontend/formats/weights:tensor_desc",
        "//ir/core:program",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "flow",
    srcs = ["flow.cc"],
    hdrs = ["flow.h"],
    deps = [
        ":file",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/container:flat_hash_set",
    ],
)

proa_cc_library(
    name = "import",
    srcs = ["import.cc"],
    hdrs = ["import.h"],
    deps = [
        ":arrays",
        ":file",
        ":flow",
        ":lod_table",
        ":ops",
        ":translator",
        "//frontend/formats:arrays",
        "//frontend/formats:columns",
        "//frontend/formats:model_summary",
        "//frontend/formats:stand_ins",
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
    name = "old_nms",
    srcs = ["old_nms.cc"],
    hdrs = ["old_nms.h"],
    deps = [
        ":translator",
        "//ir/ops:control_flow",
        "//phi/core:status",
        "//phi/ops:creation",
        "//phi/ops:detection",
    ],
)

proa_cc_library(
    name = "lod_table",
    srcs = ["lod_table.cc"],
    hdrs = ["lod_table.h"],
    deps = [
        ":file",
        ":translator",
        "//frontend/formats:lod",
        "//ir/core:builder",
        "//ir/ops:builtin",
        "//phi/core:status",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/status",
    ],
)

proa_cc_library(
    name = "ops",
    srcs = ["ops.cc"],
    hdrs = ["ops.h"],
    deps = [
        ":arrays",
        ":compositions",
        ":lod_table",
        ":paddle1_ops",
        ":sequence_ops",
        ":translator",
        "//phi/core:op_registry",
        "//phi/core:status",
        "//phi/ops:manipulation",
        "@abseil-cpp//absl/functional:overload",
    ],
)

proa_cc_library(
    name = "paddle1_ops",
    srcs = ["paddle1_ops.cc"],
    hdrs = ["paddle1_ops.h"],
    deps = [
        ":compositions",
        ":translator",
        "//phi/core:status",
        "//phi/ops:creation",
        "//phi/ops:elementwise",
        "//phi/ops:indexing",
        "//phi/ops:manipulation",
        "//phi/ops:resize",
    ],
)

proa_cc_library(
    name = "sequence_ops",
    srcs = ["sequence_ops.cc"],
    hdrs = ["sequence_ops.h"],
    deps = [
        ":lod_table",
        ":translator",
        "//phi/core:status",
        "//phi/ops:conv",
        "//phi/ops:creation",
        "//phi/ops:elementwise",
        "//phi/ops:indexing",
        "//phi/ops:manipulation",
        "//phi/ops:sequence",
    ],
)

proa_cc_library(
    name = "translator",
    srcs = ["translator.cc"],
    hdrs = ["translator.h"],
    deps = [
        ":file",
        "//frontend/formats:scope",
        "//frontend/formats/weights:tensor_desc",
        "//ir/core:builder",
        "//ir/ops:arguments",
        "//ir/ops:builtin",
        "//phi/core:status",
        "//phi/ops:manipulation",
        "@abseil-cpp//absl/status:status",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_test(
    name = "legacy_test",
    deps = [
        "//frontend/formats:model",
        "//frontend/formats:run_model",
        "//frontend/formats:testing",
        "//phi/ops:random",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings:strings",
    ],
)
