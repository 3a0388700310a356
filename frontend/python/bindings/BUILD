load("//tools/build:cc.bzl", "proa_cc_library")

package(default_visibility = ["//frontend/python:__subpackages__"])

exports_files(["module.cc"])

# As nanobind's own types are hidden, so must be ours that hold them.
COPTS = ["-fvisibility=hidden"]

proa_cc_library(
    name = "arrays",
    srcs = ["arrays.cc"],
    hdrs = ["arrays.h"],
    copts = COPTS,
    deps = [
        ":errors",
        "//phi/core:tensor",
        "@abseil-cpp//absl/strings:strings",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "autocast",
    srcs = ["autocast.cc"],
    hdrs = ["autocast.h"],
    copts = COPTS,
    deps = [
        "//frontend/eager",
        "//frontend/eager:context",
        "//phi/core:status",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "op_timing",
    srcs = ["op_timing.cc"],
    hdrs = ["op_timing.h"],
    copts = COPTS,
    deps = [
        "//frontend/eager",
        "@abseil-cpp//absl/strings",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "errors",
    srcs = ["errors.cc"],
    hdrs = ["errors.h"],
    copts = COPTS,
    deps = [
        "//frontend/api:promotion",
        "//frontend/eager",
        "//frontend/formats/io:write_file",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "files",
    srcs = ["files.cc"],
    hdrs = ["files.h"],
    copts = COPTS,
    deps = [
        ":arrays",
        ":errors",
        ":gil",
        ":tensor_object",
        "//frontend/eager",
        "//frontend/formats/io:write_file",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "gil",
    hdrs = [
        "fork_gate.h",
        "gil.h",
    ],
    deps = ["@nanobind"],
)

proa_cc_library(
    name = "inference",
    srcs = ["inference.cc"],
    hdrs = ["inference.h"],
    copts = COPTS,
    deps = [
        ":arrays",
        ":errors",
        ":gil",
        ":inference_options",
        ":tensor_object",
        "//frontend/eager",
        "//frontend/inference",
        "@abseil-cpp//absl/strings:strings",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "inference_options",
    srcs = ["inference_options.cc"],
    hdrs = ["inference_options.h"],
    copts = COPTS,
    deps = [
        "//frontend/inference:config",
        "@abseil-cpp//absl/strings:strings",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "random",
    srcs = ["random.cc"],
    hdrs = ["random.h"],
    copts = COPTS,
    deps = [
        "//phi/core:generator",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "dlpack",
    srcs = ["dlpack.cc"],
    hdrs = ["dlpack.h"],
    copts = COPTS,
    deps = [
        ":arrays",
        ":errors",
        ":tensor_object",
        "//frontend/eager",
        "//frontend/eager:gpu",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "dtype_object",
    srcs = ["dtype_object.cc"],
    hdrs = ["dtype_object.h"],
    copts = COPTS,
    deps = [
        "//phi/core:dtype",
        "@abseil-cpp//absl/strings:strings",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "eager",
    srcs = ["eager.cc"],
    hdrs = ["eager.h"],
    copts = COPTS,
    deps = [
        ":devices",
        ":dlpack",
        ":dtype_object",
        ":elements",
        ":errors",
        ":gil",
        ":tape",
        ":tensor_class",
        ":tensor_object",
        ":tensor_operators",
        "//frontend/eager",
        "//frontend/eager:context",
        "//frontend/eager:gpu",
        "//phi/kernels/cuda:open",
        "//phi/runtime:interrupts",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "elements",
    srcs = ["elements.cc"],
    hdrs = ["elements.h"],
    copts = COPTS,
    deps = [
        ":arrays",
        ":errors",
        ":tensor_object",
        "//frontend/eager",
        "//phi/core:scalar",
        "//phi/ops:emitter",
        "//phi/ops:math_arguments",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "op_arguments",
    srcs = ["op_arguments.cc"],
    hdrs = ["op_arguments.h"],
    copts = COPTS,
    deps = [
        ":dtype_object",
        ":elements",
        ":errors",
        ":tensor_object",
        "//frontend/eager",
        "//phi/core:op",
        "//phi/core:status",
        "//phi/ops:emitter",
        "//phi/ops:literal",
        "//phi/ops:math",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/types:span",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "ops",
    srcs = ["ops.cc"],
    hdrs = ["ops.h"],
    copts = COPTS,
    deps = [
        ":errors",
        ":op_arguments",
        ":tensor_object",
        "//frontend/eager",
        "//frontend/eager:context",
        "@abseil-cpp//absl/strings",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "tape",
    srcs = [
        "tape.cc",
        "tape_cycles.cc",
    ],
    hdrs = [
        "tape.h",
        "tape_cycles.h",
    ],
    copts = COPTS,
    deps = [
        ":errors",
        ":tensor_object",
        "//frontend/eager",
        "//phi/core:status",
        "//phi/ops:emitter",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/strings",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "tensor_class",
    srcs = ["tensor_class.cc"],
    hdrs = ["tensor_class.h"],
    copts = COPTS,
    deps = [
        ":dtype_object",
        ":elements",
        ":errors",
        ":tape",
        ":tensor_object",
        ":tensor_operators",
        "//frontend/eager",
        "//frontend/eager:gpu",
        "//phi/core:status",
        "//phi/ops:math",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "tensor_object",
    srcs = ["tensor_object.cc"],
    hdrs = ["tensor_object.h"],
    copts = COPTS,
    deps = [
        ":errors",
        "//frontend/eager",
        "//phi/ops:emitter",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "tensor_operators",
    srcs = ["tensor_operators.cc"],
    hdrs = ["tensor_operators.h"],
    copts = COPTS,
    deps = [
        ":elements",
        ":errors",
        ":tensor_object",
        "//frontend/api:indexing",
        "//frontend/api:operators",
        "//frontend/api:promotion",
        "//frontend/eager",
        "//phi/core:status",
        "//phi/ops:math",
        "@abseil-cpp//absl/container:inlined_vector",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "graph",
    srcs = [
        "graph.cc",
        "graph_editor.cc",
    ],
    hdrs = [
        "graph.h",
        "graph_editor.h",
    ],
    copts = COPTS,
    deps = [
        ":dtype_object",
        ":op_arguments",
        ":tensor_object",
        "//frontend/eager",
        "//frontend/eager:context",
        "//frontend/jit:editor",
        "//frontend/jit:function",
        "//frontend/jit:graph",
        "//frontend/jit:region",
        "//ir/text:printer",
        "//phi/core:status",
        "@abseil-cpp//absl/hash",
        "@abseil-cpp//absl/strings:strings",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "devices",
    srcs = ["devices.cc"],
    hdrs = ["devices.h"],
    copts = COPTS,
    deps = [
        ":errors",
        ":tensor_object",
        "//frontend/eager",
        "//frontend/eager:gpu",
        "//phi/core:status",
        "//phi/kernels/cuda:usage",
        "@nanobind",
    ],
)

proa_cc_library(
    name = "quantize",
    srcs = ["quantize.cc"],
    hdrs = ["quantize.h"],
    copts = COPTS,
    deps = [
        ":arrays",
        ":errors",
        ":gil",
        "//frontend/quantize",
        "@nanobind",
    ],
)
