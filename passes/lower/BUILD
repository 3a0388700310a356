load("//tools/build:cc.bzl", "proa_cc_library", "proa_cc_test")

package(default_visibility = ["//:__subpackages__"])

proa_cc_library(
    name = "lower",
    srcs = ["lower.cc"],
    hdrs = ["lower.h"],
    deps = [
        ":flatten",
        ":late_decomposition",
        ":placement",
        ":selection",
        "//ir/core:program",
        "//passes/decompose",
        "//passes/target",
        "//phi/core:accelerator",
        "//phi/core:status",
        "//phi/runtime:plan",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

proa_cc_library(
    name = "flatten",
    srcs = ["flatten.cc"],
    hdrs = ["flatten.h"],
    visibility = ["//passes:__subpackages__"],
    deps = [
        ":segments",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//ir/ops:control_flow",
        "//passes/simplify:parameters",
        "//phi/core:status",
        "//phi/runtime:plan",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/status:statusor",
    ],
)

proa_cc_library(
    name = "segments",
    srcs = ["segments.cc"],
    hdrs = ["segments.h"],
    visibility = ["//passes:__subpackages__"],
    deps = [
        "//phi/runtime:plan",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/container:flat_hash_set",
    ],
)

proa_cc_test(
    name = "lower_test",
    deps = [
        ":lower",
        "//ir/ops:register",
        "//passes/testing:harness",
        "//phi/ops:indexing",
        "//phi/ops:linalg",
        "//phi/ops:manipulation",
        "//phi/runtime:executor",
        "//phi/testing:tensors",
        "@abseil-cpp//absl/strings:strings",
    ],
)

proa_cc_library(
    name = "placement",
    srcs = ["placement.cc"],
    hdrs = ["placement.h"],
    deps = [
        ":segments",
        ":selection",
        "//passes/target",
        "//phi/core:accelerator",
        "//phi/ops:transfer",
        "//phi/runtime:plan",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/container:flat_hash_set",
    ],
)

proa_cc_test(
    name = "placement_test",
    deps = [
        "//passes:pipeline",
        "//passes:training",
        "//passes/testing:harness",
        "//phi/kernels/cuda",
        "//phi/kernels/cuda/emulator",
        "//phi/ops:gradients",
        "//phi/ops:register",
        "//phi/runtime:executor",
        "//phi/testing:tensors",
    ],
)

proa_cc_library(
    name = "selection",
    hdrs = ["selection.h"],
    deps = [
        "//phi/core:kernel",
        "//phi/runtime:plan",
    ],
)

proa_cc_library(
    name = "late_decomposition",
    srcs = ["late_decomposition.cc"],
    hdrs = ["late_decomposition.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//ir/core:builder",
        "//ir/core:program",
        "//ir/ops:builtin",
        "//passes/autodiff:ir_emitter",
        "//phi/core:kernel",
        "//phi/core:status",
        "//phi/runtime:plan",
        "//phi/runtime:plan_kernel",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)
