load("//tools/build:cc.bzl", "proa_cc_library")

package(default_visibility = ["//:__subpackages__"])

proa_cc_library(
    name = "graph",
    srcs = [
        "graph.cc",
        "graph_transforms.cc",
    ],
    hdrs = ["graph.h"],
    deps = [
        "//frontend/eager",
        "//frontend/eager:context",
        "//ir/core:builder",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//ir/rewrite:copier",
        "//passes/autodiff",
        "//passes/autodiff:detach",
        "//passes/autodiff:ir_emitter",
        "//passes/decompose",
        "//phi/core:status",
        "//phi/ops:emitter",
        "//phi/ops:manipulation",
        "//phi/ops:norm",
        "//phi/ops:random",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/strings:strings",
        "@abseil-cpp//absl/types:span",
    ],
)

proa_cc_library(
    name = "function",
    srcs = ["function.cc"],
    hdrs = ["function.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":graph",
        ":run_program",
        "//frontend/eager",
        "//frontend/eager:context",
        "//frontend/formats:export",
        "//frontend/formats:model",
        "//ir/ops:builtin",
        "//ir/rewrite:copier",
        "//passes/autodiff:detach",
        "//passes/simplify:dead_code",
        "//phi/core:status",
        "//phi/ops:math",
        "//phi/ops:norm",
        "@abseil-cpp//absl/container:flat_hash_set",
        "@abseil-cpp//absl/strings:strings",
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
        "@abseil-cpp//absl/cleanup:cleanup",
    ],
)

proa_cc_library(
    name = "run_program",
    srcs = ["run_program.cc"],
    hdrs = ["run_program.h"],
    deps = [
        "//frontend/eager",
        "//frontend/eager:context",
        "//frontend/eager:gpu",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//ir/rewrite:copier",
        "//passes:training",
        "//passes/autodiff",
        "//phi/core:status",
        "//phi/ops:emitter",
        "//phi/runtime:executor",
    ],
)
