load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//frontend/formats:__subpackages__"])

proa_cc_library(
    name = "arrays",
    srcs = ["arrays.cc"],
    hdrs = ["arrays.h"],
    deps = [
        ":file",
        "//frontend/formats:arrays",
        "//ir/core:builder",
        "//ir/ops:arguments",
        "//ir/ops:builtin",
        "//phi/core:status",
        "//phi/ops:array",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "file",
    srcs = ["file.cc"],
    hdrs = ["file.h"],
    deps = [
        "//frontend/formats:saved_op",
        "//ir/core:program",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:strings",
        "@simdjson",
    ],
)

proa_cc_library(
    name = "import",
    srcs = ["import.cc"],
    hdrs = ["import.h"],
    deps = [
        ":arrays",
        ":file",
        ":ops",
        "//frontend/formats:arrays",
        "//frontend/formats:columns",
        "//frontend/formats:scope",
        "//frontend/formats:stand_ins",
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
    name = "ops",
    srcs = ["ops.cc"],
    hdrs = ["ops.h"],
    deps = [
        ":arrays",
        ":file",
        "//frontend/formats:model_summary",
        "//ir/ops:builtin",
        "//phi/core:op_registry",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_test(
    name = "pir_test",
    deps = [
        "//frontend/formats:model",
        "//frontend/formats:run_model",
        "//frontend/formats:testing",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "writer",
    srcs = ["writer.cc"],
    hdrs = ["writer.h"],
    deps = [
        "//ir/core:program",
        "//ir/ops:builtin",
        "//ir/ops:control_flow",
        "//phi/core:status",
        "//phi/ops:creation",
        "//phi/ops:emitter",
        "//phi/ops:quantization",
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
        "//ir/ops:conv",
        "//ir/ops:creation",
        "//ir/ops:loss",
        "//ir/ops:manipulation",
        "//ir/ops:pool",
        "//ir/ops:random",
        "//ir/ops:recurrent",
        "//ir/rewrite:match",
        "//ir/rewrite:rewriter",
        "//phi/core:status",
        "//phi/ops:compare",
        "//phi/ops:elementwise",
        "//phi/ops:indexing",
        "//phi/ops:linalg",
        "//phi/ops:reduce",
        "//phi/ops:transformer",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
)
