load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//:__subpackages__"])

proa_cc_library(
    name = "graph",
    srcs = [
        "cell.cc",
        "graph.cc",
        "graph_transforms.cc",
    ],
    hdrs = [
        "cell.h",
        "edits.h",
        "graph.h",
    ],
    deps = [
        ":run_program",
        "//frontend/eager",
        "//frontend/eager:context",
        "//frontend/eager:gpu",
        "//ir/core:builder",
        "//ir/core:infer",
        "//ir/core:program",
        "//ir/core:verifier",
        "//ir/ops:builtin",
        "//ir/rewrite:copier",
        "//passes/autodiff",
        "//passes/autodiff:detach",
        "//passes/autodiff:ir_emitter",
        "//passes/decompose",
        "//phi/core:device",
        "//phi/core:op",
        "//phi/core:status",
        "//phi/core:tensor_meta",
        "//phi/ops:emitter",
        "//phi/ops:math",
        "//phi/ops:norm",
        "//phi/ops:random",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/container:flat_hash_set",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "editor",
    srcs = ["editor.cc"],
    hdrs = ["editor.h"],
    deps = [
        ":graph",
        "//frontend/eager",
        "//frontend/eager:context",
        "//ir/core:builder",
        "//ir/core:infer",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//ir/text:printer",
        "//passes:pipeline",
        "//passes/autodiff:detach",
        "//passes/manager:pass",
        "//passes/manager:pass_manager",
        "//phi/core:op",
        "//phi/core:status",
        "//phi/ops:emitter",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/container:flat_hash_set",
    ],
)

proa_cc_library(
    name = "function",
    srcs = ["function.cc"],
    hdrs = ["function.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":compiled_program",
        ":graph",
        ":run_program",
        ":shared_outputs",
        "//frontend/eager",
        "//frontend/eager:context",
        "//frontend/eager:gpu",
        "//frontend/formats:export",
        "//frontend/formats:model",
        "//ir/ops:builtin",
        "//ir/rewrite:copier",
        "//ir/rewrite:rewriter",
        "//passes/autodiff:detach",
        "//passes/simplify:dead_code",
        "//phi/core:status",
        "//phi/ops:array",
        "//phi/ops:math",
        "//phi/ops:norm",
        "@abseil-cpp//absl/container:flat_hash_set",
        "@abseil-cpp//absl/strings",
    ],
)

proa_cc_library(
    name = "region",
    srcs = ["region.cc"],
    hdrs = ["region.h"],
    deps = [
        ":graph",
        "//ir/ops:control_flow",
        "//phi/core:status",
        "//phi/ops:math",
        "@abseil-cpp//absl/cleanup:cleanup",
    ],
)

proa_cc_library(
    name = "compiled_program",
    srcs = ["compiled_program.cc"],
    hdrs = ["compiled_program.h"],
    deps = [
        "//frontend/eager",
        "//frontend/eager:context",
        "//frontend/eager:gpu",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//ir/rewrite:copier",
        "//passes:training",
        "//passes/autodiff",
        "//passes/autodiff:detach",
        "//phi/ops:emitter",
        "//phi/runtime:executor",
    ],
)

proa_cc_library(
    name = "run_on_tape",
    srcs = ["run_on_tape.cc"],
    hdrs = ["run_on_tape.h"],
    deps = [
        "//frontend/eager",
        "//frontend/eager:gpu",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//ir/ops:control_flow",
        "//ir/rewrite:rewriter",
        "//passes/autodiff:detach",
        "//phi/core:status",
        "//phi/ops:emitter",
        "//phi/ops:math",
        "//phi/runtime:interrupts",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/container:flat_hash_set",
        "@abseil-cpp//absl/container:node_hash_map",
        "@abseil-cpp//absl/functional:function_ref",
    ],
)

proa_cc_library(
    name = "run_program",
    srcs = ["run_program.cc"],
    hdrs = ["run_program.h"],
    deps = [
        ":compiled_program",
        ":run_on_tape",
        "//frontend/eager",
        "//frontend/eager:gpu",
        "//phi/core:generator",
        "//phi/ops:emitter",
        "//phi/ops:math",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "shared_outputs",
    srcs = ["shared_outputs.cc"],
    hdrs = ["shared_outputs.h"],
    deps = [
        ":graph",
        "//frontend/eager",
        "//phi/ops:emitter",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/functional:function_ref",
    ],
)

proa_cc_test(
    name = "function_test",
    deps = [
        ":function",
        ":region",
        "//frontend/api:testing",
        "//frontend/eager",
        "//phi/kernels/cuda/emulator",
    ],
)
